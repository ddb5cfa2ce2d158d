#!/usr/bin/env bash
# The official conformance suite finds no failure and no warning, in either era.
set -euo pipefail
exec node --test --test-reporter=spec "$(dirname "$0")/conformance/conformance.test.ts"
