#!/usr/bin/env bash
# run.sh FOLDER: runs ink.json on hills.png with Vulkan and with the interpreter, writes both
# pictures into FOLDER, and fails unless they are the same. `waiops` must be on the PATH.
set -euo pipefail
here=$(dirname "$0")
folder=${1:?give a folder for the pictures}
mkdir -p "$folder"

waiops devices
echo
waiops check "$here/ink.json" --device vulkan
echo
declare -A digest
for device in vulkan interp; do
  digest[$device]=$(waiops run "$here/ink.json" -i "$here/hills.png" -o "$folder/$device.png" \
    --device $device --digest)
  echo "$device ${digest[$device]}"
done

if [[ ${digest[vulkan]} != "${digest[interp]}" ]]; then
  echo "The digests differ." >&2
  exit 1
fi
echo "The same bits from both. The pictures are in $folder."
