#!/usr/bin/env bash
# Holds the AArch64 code to conformance vectors on an x86-64 Debian, under qemu-user.
#
#   scripts/conform-aarch64.sh VECTORS...
#
# It needs a finished build and Debian's qemu-user. Everything that it makes is in ./build-aarch64.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
if (($# == 0)) || [[ $1 == -* ]]; then
  sed -n '2,/^set /s/^# \?//p' "$0"
  exit 2
fi

build=$root/build-aarch64
sysroot=$build/sysroot
packages=(
  libc6 libc6-dev linux-libc-dev libgcc-s1 libgcc-12-dev libstdc++6 libstdc++-12-dev
  libboost1.81-dev libboost-container1.81-dev libboost-json1.81-dev libcli11-dev libflatbuffers-dev
  libjpeg62-turbo-dev libpng-dev libssl-dev libxxhash-dev libzstd-dev zlib1g-dev
)

# With package lists of its own, so that the system's architectures stay as they are.
unpack_sysroot() {
  local work=$build/packages package
  local apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64
    "-oDir::State::Lists=$work/lists" "-oDir::Cache=$work" -oDir::State::status=/dev/null)
  rm -rf "$work" "$sysroot"
  mkdir -p "$work/lists/partial" "$work/root"
  "${apt[@]}" update
  (cd "$work" && "${apt[@]}" download "${packages[@]}")
  for package in "$work"/*.deb; do dpkg -x "$package" "$work/root"; done
  mv "$work/root" "$sysroot"
  rm -rf "$work"
}

host_setting() { sed -n "s/^$1:[A-Z]*=//p" "$root/build/CMakeCache.txt"; }

[[ -d $sysroot ]] || unpack_sysroot
vulkan=$(host_setting WAIOPS_VULKAN_PREFIX)/include
[[ -d $vulkan ]] || vulkan=/usr/include
ln -sfn "$vulkan/vulkan" "$vulkan/vk_video" "$sysroot/usr/include"

# The kernels are what is tested, so the runtime around them is not optimised.
cmake -S "$root" -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=None -DWAIOPS_RUNTIME_ONLY=ON \
  -DWAIOPS_BUILD_TESTS=OFF -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
  -DCMAKE_SYSROOT="$sysroot" -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
  -DCMAKE_{C,CXX}_COMPILER_TARGET=aarch64-linux-gnu -DCMAKE_EXE_LINKER_FLAGS="-fuse-ld=lld -static" \
  -DFlatBuffers_DIR="$(host_setting FlatBuffers_DIR)" >/dev/null
cmake --build "$build" --target waiops-run

"$root/build/bin/waiops-translate" "$@" --emit-bundle --target aarch64 --no-base -o "$build/suite"
qemu-aarch64 -cpu max "$build/bin/waiops-run" conform "$build/suite" --device cpu
