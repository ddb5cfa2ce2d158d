#!/usr/bin/env bash
# The weather example's chart in Chromium, through the official MCP Apps host bridge.
set -euo pipefail
exec node --test --test-reporter=spec "$(dirname "$0")/chart/chart.test.ts"
