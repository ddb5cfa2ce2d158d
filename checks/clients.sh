#!/usr/bin/env bash
# The official TypeScript and Python clients and the Inspector list and call the examples.
set -euo pipefail
exec node --test --test-reporter=spec "$(dirname "$0")/clients/clients.test.ts"
