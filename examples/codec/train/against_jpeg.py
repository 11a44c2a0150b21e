"""Prints the codec's rate and PSNR on some PNG pictures, beside JPEG's.

Rates are of whole files, and PSNR is over all the samples of the picture that was really decoded.
JPEG is Pillow's, with optimised Huffman tables, and with or without subsampled colour: whichever
is better at each point. Its figures are interpolated between its qualities.
"""

import argparse
import io
import math
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image


class Point(NamedTuple):
    bpp: float
    psnr: float


def point(original: Path, size: int, decoded: Path | io.BytesIO) -> Point:
    before, after = (np.asarray(Image.open(file), float) for file in (original, decoded))
    error = np.square(before - after).mean()
    return Point(8 * size / before.shape[0] / before.shape[1], 10 * math.log10(255**2 / error))


def jpeg_front(picture: Path) -> list[Point]:
    """The settings that no smaller file beats, from the smallest up."""
    points = []
    for quality in range(1, 101):
        for subsampling in "4:2:0", "4:4:4":
            file = io.BytesIO()
            Image.open(picture).save(
                file, "JPEG", quality=quality, subsampling=subsampling, optimize=True
            )
            points.append(point(picture, file.tell(), file))
    front: list[Point] = []
    for each in sorted(points):
        if not front or each.psnr > front[-1].psnr:
            front.append(each)
    return front


def codec_point(codec: list[str], picture: Path, quality: int) -> Point:
    with tempfile.TemporaryDirectory() as folder:
        stream, decoded = Path(folder, "stream"), Path(folder, "decoded.png")
        subprocess.run([*codec, "encode", picture, stream, f"--quality={quality}"], check=True)
        subprocess.run([*codec, "decode", stream, decoded], check=True)
        return point(picture, stream.stat().st_size, decoded)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, nargs="+", help="8-bit grey or RGB")
    parser.add_argument("--codec", type=shlex.split, default="waiops-codec", help="with options")
    parser.add_argument("--qualities", type=int, nargs="+", default=[1, 5, 9])
    args = parser.parse_args()

    with ThreadPoolExecutor() as pool:
        fronts = {picture: pool.submit(jpeg_front, picture) for picture in args.pictures}
        points = {
            (picture, quality): pool.submit(codec_point, args.codec, picture, quality)
            for picture in args.pictures
            for quality in args.qualities
        }
    print(
        "| picture | quality | bpp | PSNR | JPEG's PSNR at that rate | JPEG's bpp for that PSNR |"
    )
    print("|---|---|---|---|---|---|")
    for (picture, quality), future in points.items():
        bpp, psnr = future.result()
        rates, psnrs = zip(*fronts[picture].result(), strict=True)
        jpeg_psnr = np.interp(bpp, rates, psnrs, left=math.nan, right=math.nan)
        jpeg_bpp = np.interp(psnr, psnrs, rates, left=math.nan, right=math.nan)
        print(
            f"| {picture.stem} | {quality} | {bpp:.3f} | {psnr:.2f} | {jpeg_psnr:.2f} "
            f"| {jpeg_bpp:.3f} |"
        )


if __name__ == "__main__":
    main()
