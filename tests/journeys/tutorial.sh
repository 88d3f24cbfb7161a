#!/usr/bin/env bash
# Follows docs/tutorial.md to the letter: runs each shell block, and saves each block that starts with a file's name.
set -euo pipefail
page=$(realpath "$(dirname "$0")/../../docs/tutorial.md")
PATH=$(dirname "$1"):$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

awk '/^```sh/ { inside = 1; next }
     /^```(cpp|json)/ { getline; print "cat > " $2 " <<\"END\""; inside = 2; next }
     /^```/ { if (inside == 2) print "END"; inside = 0 }
     inside' "$page" >steps.sh
bash -eu steps.sh | tee output.txt
grep -q '^16 passed, 0 failed' output.txt
grep -q 'iekf.* wins' output.txt
