#!/usr/bin/env bash
# The weather example on real responses, from the directory in WEATHER_CAPTURES.
set -euo pipefail
exec node --test --test-reporter=spec "$(dirname "$0")/captures/captures.test.ts"
