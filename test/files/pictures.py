# RUN: %python %s
"""Arrays and pictures, as NumPy and Pillow write them, give what NumPy and Pillow read."""

import unittest
from pathlib import Path

import numpy as np
from media import RUN, MediaTest, digest, noise, npy, planes, saved
from PIL import Image, ImageOps
from programs import identity, png

COLOUR = Image.fromarray(noise(19, 26, 3))
GREY = COLOUR.convert("L")


def reopened(name):
    with Image.open(name) as image:
        return image.copy()


class Arrays(MediaTest):
    def test_orders_and_versions_in_a_file_of_several_pieces(self):
        x = noise(3, 150, 151, bits=16)
        self.gives(x, "é x.NPY", npy(np.asfortranarray(x.astype(">u2")), (2, 0)), hi=65535)
        self.gives(x, "x.npy", npy(x.astype(">i8")[None], (3, 0)), hi=65535)
        meta = {"io": {"x": {"scale": 0.25, "zero": 0}}}
        reals = np.asfortranarray((x.transpose(1, 2, 0) / 4).astype(">f4"))
        self.gives(x, "x.npy", npy(reals), "--hwc", hi=65535, meta=meta)

    def test_channels_last(self):
        x = noise(4, 5, 3)
        self.needs("--hwc", r"\(H, W, C\)", planes(x), "x.npy", npy(x))
        self.needs(
            "--hwc", "H, W", planes(x), "x.json", {"shape": x.shape, "data": x.ravel().tolist()}
        )
        self.gives(planes(x), "x.npy", npy(np.asfortranarray(x[None])), "--hwc")
        self.gives(planes(x), "x.npy", npy(planes(x)), "--hwc")
        square = noise(3, 3, 3)
        self.gives(square, "x.npy", npy(square))
        self.gives(planes(square), "x.npy", npy(square), "--hwc")

    def test_colour_and_grey(self):
        rgb, grey = planes(COLOUR), planes(GREY)
        self.needs("--grey", "in colour", grey, "x.npy", npy(rgb))
        tensor = {"shape": rgb.shape, "data": rgb.ravel().tolist()}
        self.needs("--grey", "in colour", grey, "x.json", tensor)
        self.needs("--rgb", "is grey", grey.repeat(3, 0), "x.npy", npy(grey[0]))
        self.needs("--rgb", "is grey", grey.repeat(3, 0), "x.npy", npy(grey[None]))
        self.gives(rgb, "x.npy", npy(rgb), "--grey", "--rgb", "--drop-alpha", "--hwc")
        meta = {"io": {"x": {"scale": 1 / 255, "zero": 0}}}
        self.gives(grey, "x.npy", npy(rgb / 255), "--grey", meta=meta)
        greatest = np.full((3, 1, 5), 2**62)
        self.gives(greatest[:1], "x.npy", npy(greatest), "--grey", hi=str(2**62))
        strip = np.asarray(COLOUR)[:1]
        self.gives(grey[:, :1], "x.npy", npy(strip), "--hwc", "--grey")

    def test_one_message_names_every_flag_that_is_missing(self):
        file = npy(np.asarray(COLOUR.convert("RGBA")))
        self.rejects(3, "H, W, C.*--hwc.*alpha.*--drop-alpha.*colour.*--grey", "x.npy", file)
        self.needs("--hwc", "H, W, C", planes(GREY), "x.npy", file, "--drop-alpha", "--grey")
        self.needs("--grey", "in colour", planes(GREY), "x.npy", file, "--drop-alpha", "--hwc")
        self.needs("--drop-alpha", "alpha", planes(COLOUR), "x.npy", file, "--hwc")
        self.rejects(3, "[^-]*$", "x.npy", npy(noise(5, 6, 7)))


class Png(MediaTest):
    def test_palettes_and_opaque_alpha(self):
        few = COLOUR.quantize(13)
        self.gives(planes(few.convert("RGB")), "é x.PNG", saved(few, "PNG", bits=4))
        self.gives(planes(COLOUR), "x.png", saved(COLOUR.convert("RGBA"), "PNG"))
        self.gives(planes(GREY.convert("RGB")), "x.png", saved(GREY.convert("P"), "PNG"))
        self.gives(planes(GREY), "x.png", saved(GREY.convert("RGBA"), "PNG"))

    def test_interlace_at_sides_that_leave_passes_empty(self):
        for height, width in (1, 1), (2, 5), (9, 3):
            x = noise(height, width, 3, bits=16)
            self.gives(planes(x), "x.png", png(x.tolist(), 2, 16, interlace=True), hi=65535)

    def test_colour_and_grey(self):
        self.needs("--grey", "in colour", planes(GREY), "x.png", saved(COLOUR, "PNG"))
        self.needs("--rgb", "is grey", planes(GREY.convert("RGB")), "x.png", saved(GREY, "PNG"))

    def test_transparency(self):
        veiled = COLOUR.copy()
        veiled.putalpha(GREY)
        self.needs("--drop-alpha", "transparent", planes(COLOUR), "x.png", saved(veiled, "PNG"))
        self.gives(planes(GREY), "x.png", saved(veiled, "PNG"), "--drop-alpha", "--gray")
        self.gives(planes(veiled), "x.png", saved(veiled, "PNG"), "--drop-alpha")

    def test_sixteen_bits(self):
        x = noise(7, 9, bits=16)
        file = saved(Image.fromarray(x), "PNG")
        self.gives(x[None], "x.png", file, hi=65535)
        wanted = np.rint(x[None] / 257)
        self.needs("--depth 8", "8 bits", wanted, "x.png", file, code="field_range")
        self.fails(3, "--depth 8", "waiops", "bench", "--device", "interp", "g.json", "-i", "x.png")

    def test_pillow_reads_what_is_written(self):
        self.gives(planes(COLOUR), "x.npy", npy(planes(COLOUR)))
        self.call(*RUN, "-i", "x.npy", "-o", "é y.PNG")
        self.assertEqual(reopened("é y.PNG").tobytes(), COLOUR.tobytes())
        self.fails(2, "JPEG would not keep", *RUN, "-i", "x.npy", "-o", "y.jpg")


class Jpeg(MediaTest):
    def test_kinds(self):
        for name, image, options in [
            ("é x.JPG", GREY, {}),
            ("x.jpeg", COLOUR, {"subsampling": "4:4:4"}),
            ("x.jpg", COLOUR, {"subsampling": "4:2:0", "progressive": True}),
            ("misnamed.png", COLOUR, {"subsampling": "4:2:2", "optimize": True}),
        ]:
            file = saved(image, "JPEG", **options) + b"a trailer"
            done = self.gives(planes(reopened(self.write(name, file))), name, file)
            self.assertEqual(done.stderr, "")

    def test_cmyk(self):
        file = saved(Image.frombytes("CMYK", (9, 7), noise(7, 9, 4).tobytes()), "JPEG")
        inks = reopened(self.write("x.jpg", file))
        self.gives(planes(inks), "x.jpg", file)
        white = 255 - planes(inks).astype(float)
        self.needs("--rgb", "CMYK", np.rint(white[:3] * white[3] / 255), "x.jpg", file)

    def test_orientation(self):
        for orientation in range(2, 9):
            exif = Image.Exif()
            exif.endian = "<>"[orientation % 2]
            exif[0x10F], exif[0x112] = "a maker", orientation
            file = saved(COLOUR, "JPEG", exif=exif)
            with Image.open(self.write("x.jpg", file)) as stored:
                done = self.gives(planes(ImageOps.exif_transpose(stored)), "x.jpg", file)
        self.assertRegex(done.stderr, "upright.*--ignore-orientation")
        self.gives(planes(reopened("x.jpg")), "x.jpg", file, "--ignore-orientation")

    def test_damage_is_never_filled_in(self):
        for progressive in False, True:
            file = saved(GREY, "JPEG", progressive=progressive)
            self.rejects(2, "JPEG file: it ends early", "x.jpg", file[:-9])
            self.rejects(2, "JPEG file: Corrupt", "x.jpg", file[:-40] + b"\xff\xd9")


class Commands(MediaTest):
    def test_bench_and_compare_take_the_same_files_and_flags(self):
        self.write("g.json", identity(1, 0, 255))
        wanted = planes(reopened(self.write("x.JPG", saved(COLOUR, "JPEG"))).convert("L"))
        self.fails(3, "--grey", "waiops", "bench", "--device", "interp", "g.json", "-i", "x.JPG")
        self.assertEqual(self.benchmarked("-i", "x.JPG", "--grey"), digest(wanted))
        self.write("y.npy", npy(wanted.transpose(1, 2, 0)))
        compare = ("waiops", "compare", "g.json", "--device", "interp", "-i", "x.JPG")
        self.fails(3, "--grey", *compare)
        self.fails(2, "--hwc", *compare, "--grey", "--reference", "y.npy")
        self.call(*compare, "--grey", "--reference", "y.npy", "--hwc")

    def test_a_folder_of_jpegs_is_a_sequence(self):
        self.write("g.json", identity(1, 0, 255))
        self.write("é in/f 1.JPEG", saved(GREY, "JPEG"))
        self.write("é in/f 2.Jpg", saved(GREY, "JPEG"))
        self.call(*RUN, "--sequence", "é in", "-o", "é out")
        self.assertEqual(sorted(path.stem for path in Path("é out").iterdir()), ["f 1", "f 2"])


unittest.main()
