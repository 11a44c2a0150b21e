#!/usr/bin/env bash
# Sets up, compresses a picture on one device, and shows that three decompress it identically.
#
#   ./demo.sh [PICTURE.png]    keep it small: software Vulkan and the interpreter are slow
set -euo pipefail
picture=${1:+$(realpath -e -- "$1")}
cd "$(dirname "$0")"

# The README goes on to use the others.
./setup.sh waiops-codec waiops waiops-run waiops-translate
echo
PATH=$PWD/build/bin:$PATH examples/codec/run.sh build/demo "$picture"
