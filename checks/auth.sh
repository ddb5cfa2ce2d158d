#!/usr/bin/env bash
# Real clients sign in to a server through an OAuth issuer on loopback.
# Needs Node, checks/node_modules and `cargo build --all-features --bins`.
set -euo pipefail
cd "$(dirname "$0")/.."
exec node --test --test-reporter=spec checks/auth/auth.test.ts
