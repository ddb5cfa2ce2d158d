#!/usr/bin/env bash
# Real clients use three replicas behind nginx, while one replica dies and Redis restarts.
# Needs nginx, redis-server, openssl, Node, checks/node_modules and `cargo build --all-features --bins`.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH="$PATH:/usr/sbin" exec node --test --test-reporter=spec checks/replicas/replicas.test.ts
