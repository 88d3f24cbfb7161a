#!/usr/bin/env bash
# Each kind of new project builds, verifies, meets its scenario's expectations and passes its own gate.
set -euo pipefail
filterbench=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for kind in system filter smoother gain measure controller; do
  "$filterbench" new $kind fresh-$kind --out "a $kind"
  # A plugin need not share the host's instructions.
  [[ $kind != measure ]] || cmake -S "a $kind" -B "a $kind/build" -DCMAKE_CXX_FLAGS=-march=x86-64
  "a $kind/gate.sh" renew
  grep -q fresh-$kind "a $kind/baseline/summary.csv"
done

# The two particle templates are built once, with the test plugins, and sdk/episode verifies and runs them.
"$filterbench" new filter tracker --template wrapper --out wrapper
wrapper/gate.sh renew
grep -q 'filter tracker on cart' wrapper/build/Testing/Temporary/LastTest.log

sed -i 's/"inflation", Type::number, "1"/"inflation", Type::number, "1.5"/' "a filter/fresh-filter.cpp"
cmake --build "a filter/build"
"$filterbench" run "a filter/scenario.json" --plugins "a filter/build" --out spoilt --no-report --set '/expect=[]'
status=0
"$filterbench" check "a filter/baseline" spoilt --only accuracy >gate.txt || status=$?
[[ $status == 1 ]]
grep 'regression in bearing-only / fresh-filter' gate.txt
