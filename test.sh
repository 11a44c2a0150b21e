#!/usr/bin/env bash
# Sets up, builds, lints and tests, and ends with the line "N passed, N failed, N skipped".
#
#   ./test.sh           the quick tier, which CI runs; it ends with a short run of each fuzzer
#   ./test.sh --full    adds every target in every mode, more random graphs, wheels,
#                       the quick tier again under ASan and UBSan, the runtime under TSan,
#                       and ten minutes of each fuzzer
set -euo pipefail
cd "$(dirname "$0")"

case $* in
"") tier=quick ;;
--full) tier=full ;;
*)
  sed -n '2,/^set /s/^# \?//p' "$(basename "$0")"
  [[ $1 == -h || $1 == --help ]] && exit 0
  exit 2
  ;;
esac

./setup.sh
# The verifier's peer. Only its C library is used, and its pins of NumPy and others are not ours.
if [[ $tier == full && ! -d .deps/tosa-tools ]]; then
  .deps/python/bin/pip install -q --disable-pip-version-check --no-deps --only-binary :all: \
    --target .deps/tosa-tools tosa-tools==2026.2.0 ||
    echo "test: tosa-tools cannot be installed, so the comparison with it is skipped" >&2
fi
reports=$PWD/build/reports
rm -rf "$reports"
mkdir -p "$reports"
status=0

# run_units BUILD LABELS
run_units() {
  rm -rf "$1/test/cache"
  ctest --test-dir "$1" -j "$(nproc)" -L "$2" --no-tests=error \
    --output-on-failure --output-junit "$reports/$1-unit.xml" |
    grep -Ev '^ +Start +[0-9]+:| Passed +[0-9.]+ sec$' ||
    status=1
}

# run_tests BUILD TIER [A PATTERN OF LIT TESTS TO LEAVE OUT]
run_tests() {
  local labels=quick
  [[ $2 == full ]] && labels='quick|full'
  run_units "$1" "$labels"
  "$1/bin/waiops-lit" -sv --no-progress-bar --show-unsupported --param "tier=$2" \
    --filter-out "${3:-^$}" --xunit-xml-output "$reports/$1-lit.xml" test || status=1
}

python3 scripts/lint.py --junit "$reports/lint.xml" || status=1
run_tests build $tier
cmake --preset sanitized
cmake --build build-sanitized --target fuzzers
fuzz_flags=()
if [[ $tier == full ]]; then
  fuzz_flags=(--seconds 600)
  cmake --build build-sanitized
  # These spend their time in the driver or in Python.
  run_tests build-sanitized quick ':: (docs|bench)/|execution/models|streams-vulkan'
  cmake --preset threads
  cmake --build build-threads --target threaded-tests
  run_units build-threads threads
fi
test/fuzz/fuzz.py "${fuzz_flags[@]}" --junit "$reports/fuzz.xml" || status=1
python3 scripts/tally.py "$reports"/*.xml || status=1
exit $status
