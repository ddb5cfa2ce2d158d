#!/usr/bin/env bash
# Usage: fuzz/run.sh TARGET [SECONDS]. Each line of seeds/TARGET.txt is an input to start from.
set -euo pipefail
cd "$(dirname "$0")"

target=$1
mkdir -p "corpus/$target"
split -l 1 "seeds/$target.txt" "corpus/$target/seed-"
RUST_LOG=off exec cargo fuzz run --sanitizer none "$target" -- \
  -dict=tokens.dict -max_len=2048 -len_control=20 -timeout=60 \
  -max_total_time="${2:-600}" -print_final_stats=1
