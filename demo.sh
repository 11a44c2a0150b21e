#!/usr/bin/env bash
# Sets up, then runs a small graph on a picture with Vulkan and with the interpreter.
set -euo pipefail
cd "$(dirname "$0")"

./setup.sh waiops
echo
PATH=$PWD/build/bin:$PATH examples/ink/run.sh build/demo
