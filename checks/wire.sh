#!/usr/bin/env bash
# What the examples send is valid by the official schemas, from the directory in MCP_SCHEMAS.
set -euo pipefail
exec node --test --test-reporter=spec "$(dirname "$0")/wire/wire.test.ts"
