#!/usr/bin/env bash
# run.sh FOLDER [PICTURE.png]: compresses a picture with Vulkan, decompresses it into FOLDER on
# each device, and fails unless the pictures are identical. `waiops-codec` must be on the PATH.
set -euo pipefail
folder=${1:?give a folder for the pictures}
picture=${2:-$(dirname "$0")/../ink/hills.png}
mkdir -p "$folder"

echo "Compressing $(basename "$picture") with a neural codec. The first run compiles its networks."
waiops-codec encode "$picture" "$folder/stream.bin" --device vulkan
digests=()
for device in vulkan cpu interp; do
  digest=$(waiops-codec decode "$folder/stream.bin" "$folder/$device.png" --device $device --digest)
  digests+=("$device" "$digest")
done

printf '\nSHA-256 of the pixels:\n'
printf '%-6s %s\n' "${digests[@]}"
cmp "$folder/vulkan.png" "$folder/cpu.png"
cmp "$folder/vulkan.png" "$folder/interp.png"
echo "The three pictures are identical. They are in $folder."
