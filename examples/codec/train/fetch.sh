#!/usr/bin/env bash
# Usage: fetch.sh FOLDER. Fills it with the training pictures of CREDITS.md, from Debian 12.
set -euo pipefail
mkdir -p "$1"
folder=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

apt-get download lomiri-wallpapers-16.04 lomiri-wallpapers-20.04 mate-backgrounds \
  plasma-workspace-wallpapers libjxl-testdata
for package in *.deb; do dpkg -x "$package" .; done
cd usr/share
rm backgrounds/{Fossa,Infinite-Sea,Painting-Colors}_by_*
cp backgrounds/*_by_*.jpg backgrounds/mate/nature/*.jpg backgrounds/mate/abstract/Elephants.jpg \
  libjxl-testdata/jxl/flower/flower.png libjxl-testdata/external/wesaturate/500px/*_srgb8.png \
  "$folder"
for name in Autumn BytheWater ColdRipple ColorfulCups EveningGlow FallenLeaf Grey Kite \
  OneStandsOut Path summer_1am; do
  cp "wallpapers/$name/contents/images/2560x1600.jpg" "$folder/$name.jpg"
done
cp wallpapers/SafeLanding/contents/images/1622x2880.jpg "$folder/SafeLanding.jpg"
