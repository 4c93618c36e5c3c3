#!/bin/sh
# Builds a copy of the example, and shows a finding, the kernels, the fix, and the kernels after a rebuild.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$(dirname "$0")/../examples/filters" "$work/filters"
cd "$work/filters"

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

show cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release --log-level=WARNING
show cmake --build build
show culens --check --no-cache || [ $? -eq 1 ]
show culens --kernels build/app --no-cache
show culens --check --no-cache --diff || [ $? -eq 1 ]
show culens --check --no-cache --fix --format concise
show cmake --build build
show culens --kernels build/app --no-cache
show culens --check build/app --no-cache --require lineinfo
