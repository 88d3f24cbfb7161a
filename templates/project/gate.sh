#!/bin/sh
# Builds, tests, and fails if accuracy has regressed from baseline/. "./gate.sh renew" makes this run the baseline.
set -eu
cd "$(dirname "$0")"
cmake -S . -B build ${FILTERBENCH_GIT:+"-DFILTERBENCH_GIT=$FILTERBENCH_GIT"}
cmake --build build --parallel "$(nproc)"
ctest --test-dir build --output-on-failure

if [ "${1-}" = renew ]; then
  mkdir -p baseline
  cp build/run/run.json build/run/scores.npy build/run/summary.csv baseline
elif [ ! -d baseline ]; then
  echo "There is no baseline yet. Run './gate.sh renew', and commit baseline/." >&2
  exit 2
fi
build/filterbench check baseline build/run --only speed || true  # only a note, since machines differ
build/filterbench check baseline build/run --only accuracy --markdown build/gate.md --junit build/gate.xml
