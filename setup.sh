#!/usr/bin/env bash
# Installs what is missing, then builds into ./build. Quick when there is nothing to do.
#
#   ./setup.sh [TARGET...]    the targets to build; all by default
#
# Only Debian's packages are installed outside this folder. The rest goes into ./.deps.
set -euo pipefail
cd "$(dirname "$0")"

debian_packages=(
  ccache clang-22 clang-format-22 clang-tidy-22 cmake git lld-22 ninja-build python3 python3-venv
  python3-dev
  libclang-rt-22-dev libmlir-22-dev llvm-22-dev llvm-22-tools mlir-22-tools libzstd-dev zlib1g-dev
  flatbuffers-compiler libboost-json1.81-dev libcli11-dev libflatbuffers-dev libpng-dev libssl-dev
  libgmock-dev libgtest-dev libxxhash-dev libz3-dev
  libeigen3-dev libonnx-dev libprotobuf-dev libjpeg62-turbo-dev libzip-dev
  libonnx-testdata python3-numpy python3-onnx time python3-pil
  libvulkan-dev mesa-vulkan-drivers spirv-tools
  dpkg-dev file pkgconf
)
# Debian's own are too old for cooperative matrices. Later lavapipes need a later libstdc++.
conda_packages=(mesa-lavapipe=26.2 spirv-tools libvulkan-headers vulkan-validation-layers)
vulkan_prefix=$PWD/.deps/vulkan
configure_flags=()

say() { printf 'setup: %s\n' "$*" >&2; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_debian_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian; assuming that the equivalents of these are here: ${debian_packages[*]}"
    return
  fi
  local package missing=()
  for package in "${debian_packages[@]}"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  as_root apt-get update -qq || say "some package lists are out of date; trying with them"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" || {
    say "could not install them. On Debian 12, LLVM 22 comes from bookworm-security."
    exit 1
  }
}

without_vulkan_prefix() {
  say "$1, so the build uses Debian's Vulkan headers, SPIRV-Tools and lavapipe."
  say "The tests of cooperative matrices and those that need the validation layers will be skipped."
}

# The stamp is written last, so an interrupted installation starts again. It names the prefix
# because conda's files do, and a checkout can be moved.
install_vulkan_prefix() {
  local stamp=$vulkan_prefix/.installed wanted="$vulkan_prefix ${conda_packages[*]}"
  [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return
  if ! command -v micromamba >/dev/null; then
    without_vulkan_prefix "micromamba is not installed"
    return
  fi
  say "installing ${conda_packages[*]} in .deps/vulkan"
  rm -rf "$vulkan_prefix"
  configure_flags=(--fresh) # an earlier configuration has cached where it found these
  if micromamba create -y -q -p "$vulkan_prefix" -c conda-forge "${conda_packages[@]}"; then
    echo "$wanted" >"$stamp"
  else
    rm -rf "$vulkan_prefix"
    without_vulkan_prefix "micromamba failed"
  fi
}

install_python_tools() {
  local stamp=.deps/python/requirements.txt
  cmp -s scripts/requirements.txt $stamp && .deps/python/bin/mypy --version &>/dev/null && return
  say "installing the Python linters in .deps/python"
  python3 -m venv --clear .deps/python
  .deps/python/bin/pip install -q --disable-pip-version-check -r scripts/requirements.txt
  cp scripts/requirements.txt $stamp
}

if [[ ${1-} == -* ]]; then
  sed -n '2,/^set /s/^# \?//p' "$(basename "$0")"
  [[ $1 == -h || $1 == --help ]] && exit 0
  exit 2
fi

install_debian_packages
install_vulkan_prefix
install_python_tools
if [[ ! -f build/build.ninja ]] || ((${#configure_flags[@]})); then
  cmake --preset default "${configure_flags[@]}"
fi
cmake --build build --target "${@:-all}"
