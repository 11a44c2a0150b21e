#!/usr/bin/env bash
# streams.sh FOLDER CODEC...: each stream in h100/ must decode to the pixels that the H100 got from
# it, and its picture must encode to the very bytes that the H100 wrote.
set -euo pipefail
here=$(dirname "$0")
folder=$1
shift
python3 -B "$here/pictures.py" "$folder"
while read -r name quality digest; do
  echo "$name"
  decoded=$("$@" decode "$here/h100/$name.bin" "$folder/decoded.png" --digest)
  test "$decoded" = "$digest"
  "$@" encode "$folder/$name.png" "$folder/$name.bin" --quality "$quality"
  cmp "$folder/$name.bin" "$here/h100/$name.bin"
done <"$here/h100/digests.txt"
