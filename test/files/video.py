# RUN: %python %s
"""Y4M video as a sequence, in and out."""

import os
import pty
import subprocess
import unittest
from pathlib import Path

import numpy as np
from media import RUN, MediaTest, digest, noise, npy, passing, y4m
from programs import ACCUMULATE

# Odd sides, whose halves round upward.
HEIGHT, WIDTH = 5, 7
CHROMA = {"420": (2, 3, 4), "422": (2, 5, 4), "444": (2, 5, 7)}


def clip(colour, bits=8, count=3):
    shapes = [(1, HEIGHT, WIDTH), *([CHROMA[colour]] if colour in CHROMA else [])]
    return [[noise(*shape, bits=bits) for shape in shapes] for _ in range(count)]


def upsampled(luma, chroma):
    return np.concatenate([luma, chroma.repeat(2, 1).repeat(2, 2)[:, :HEIGHT, :WIDTH]])


class VideoTest(MediaTest):
    def plays(self, frames, *arguments):
        done = self.call(*RUN, "--digest", *arguments)
        self.assertEqual(done.stdout.split(), [digest(*frame) for frame in frames])


class RoundTrips(VideoTest):
    def test_luma_and_chroma_apart(self):
        for colour, bits in ("420jpeg", 8), ("420mpeg2", 8), ("420p10", 10), ("422p12", 12):
            frames = clip(colour[:3], bits)
            file = y4m(frames, colour, "F50:1 It A16:15 XCOLORRANGE=LIMITED")
            self.write("g.json", passing(2**bits - 1, y=1, uv=2))
            self.plays(frames, "--sequence", self.write("é in.Y4M", file), "-o", "é out.Y4M")
            self.assertEqual(Path("é out.Y4M").read_bytes(), file)

    def test_three_planes_apart(self):
        frames = clip("420")
        self.write("g.json", passing(y=1, u=1, v=1))
        self.write("in.y4m", y4m(frames, "", frame=b"FRAME Xnote\n"))
        self.plays([(y, c[:1], c[1:]) for y, c in frames], "-i", "in.y4m", "-o", "out.y4m")
        self.assertEqual(Path("out.y4m").read_bytes(), y4m(frames, "420jpeg"))
        self.call(*RUN, "-i", "in.y4m", "-o", "y=luma.y4m")
        self.assertEqual(Path("luma.y4m").read_bytes(), y4m([f[:1] for f in frames], "mono"))

    def test_one_input(self):
        for colour, bits in ("444", 8), ("444p10", 10), ("mono", 8), ("mono10", 10):
            frames = clip(colour[:3], bits)
            self.write("g.json", passing(2**bits - 1, x=3 if "444" in colour else 1))
            file = self.write("in.y4m", y4m(frames, colour))
            self.plays([[np.concatenate(f)] for f in frames], "-i", file, "-o", "out.y4m")
            self.assertEqual(Path("out.y4m").read_bytes(), Path(file).read_bytes())

    def test_named_planes_beside_a_picture(self):
        frames, gains = clip("420"), noise(4, 1, 1)
        self.write("g.json", passing(gains=4, uv=2, y=1))
        self.write("in.y4m", y4m(frames, "420jpeg"))
        inputs = ("-i", "y=in.y4m", "uv=in.y4m", self.write("gains.npy", npy(gains)))
        self.plays([(gains, c, y) for y, c in frames], *inputs, "-o", "y=o.y4m", "uv=o.y4m")
        self.assertEqual(Path("o.y4m").read_bytes(), Path("in.y4m").read_bytes())

    def test_real_values(self):
        frames = clip("444", 10)
        graph = passing(2046, x=3) | {"meta": {"io": {"x": {"scale": 1 / 2046, "zero": 0}}}}
        self.write("g.json", graph)
        file = self.write("in.y4m", y4m(frames, "444p10"))
        self.plays([[2 * np.concatenate(f)] for f in frames], "-i", file, "-o", "out.y4m")
        self.assertEqual(Path("out.y4m").read_bytes(), Path(file).read_bytes())

    def test_state_from_a_pipe_to_a_folder_and_back(self):
        frames = [[x % 10] for (x,) in clip("mono", count=12)]
        totals = np.cumsum([x for (x,) in frames], 0).clip(0, 100).astype(np.uint8)
        self.write("g.json", ACCUMULATE.read_text())
        self.write("in.y4m", y4m(frames, "mono"))
        self.call("sh", "-c", 'cat in.y4m | "$@"', "sh", *RUN, "--sequence", "-", "-o", "out")
        np.testing.assert_array_equal(np.load("out/000011.npy"), totals[11])
        self.write("g.json", passing(x=1))
        self.call(*RUN, "--sequence", "out", "-o", "out.y4m")
        wanted = y4m([[x] for x in totals], "mono", "F25:1 Ip A1:1")
        self.assertEqual(Path("out.y4m").read_bytes(), wanted)

    def test_bench_and_compare(self):
        frames = clip("420")
        self.write("g.json", passing(y=1, uv=2))
        self.write("in.y4m", y4m(frames, "420"))
        y, uv = frames[0]
        cut = digest(y[:, :3, :4], uv[:, :2, :2])
        self.assertEqual(self.benchmarked("-i", "in.y4m", "--size", "3x4"), cut)
        done = self.call("waiops", "compare", "g.json", "--device", "interp", "-i", "in.y4m")
        self.assertIn("agree in 3 iterations", done.stdout)


class Ambiguities(VideoTest):
    def test_subsampled_chroma_for_three_channels(self):
        frames = clip("420", count=1)
        file = y4m(frames, "420jpeg")
        self.needs("--upsample-chroma", "4:2:0", upsampled(*frames[0]), "x.y4m", file)
        self.call(*RUN, "-i", "x.y4m", "--upsample-chroma", "--subsample-chroma", "-o", "y.y4m")
        self.assertEqual(Path("y.y4m").read_bytes(), file)

    def test_subsampling_takes_the_mean(self):
        x = noise(3, 4, 6)
        self.write("g.json", passing(x=3))
        self.call(*RUN, "-i", self.write("x.npy", npy(x)), "--subsample-chroma", "-o", "y.y4m")
        means = ((x[1:].reshape(2, 2, 2, 3, 2).sum((2, 4)) + 2) // 4).astype(np.uint8)
        self.assertTrue(Path("y.y4m").read_bytes().endswith(x[0].tobytes() + means.tobytes()))

    def test_colour_and_grey(self):
        frames = clip("420", count=1)
        luma = frames[0][0]
        self.needs("--grey", "in colour", luma, "x.y4m", y4m(frames, "420"))
        neutral = np.concatenate([luma, np.full(CHROMA["444"], 128)])
        self.needs("--upsample-chroma", "mono", neutral, "x.y4m", y4m([[luma]], "mono"))
        self.write("g.json", passing(y=1, uv=2))
        self.fails(3, "input:1: .*mono, and has no chroma for 'uv'", *RUN, "--sequence", "x.y4m")

    def test_depth(self):
        x = noise(1, HEIGHT, WIDTH, bits=10)
        wanted, file = np.minimum((x + 2) // 4, 255), y4m([[x]], "mono10")
        self.needs("--depth 8", "8 bits", wanted, "x.y4m", file, code="field_range")
        narrow = y4m([[wanted.astype(np.uint8)]], "mono")
        self.gives(4 * wanted, "x.y4m", narrow, "--depth", "10", hi=1023)

    def test_fewer_bits_than_the_input_takes(self):
        x = noise(1, HEIGHT, WIDTH)
        file = y4m([[x]], "mono")
        warning = "warning: 'x' takes 10 bits a sample, and is given 8.*--depth 10"
        self.assertRegex(self.gives(x, "x.y4m", file, hi=1023).stderr, warning)
        self.assertEqual(self.gives(x, "x.y4m", file, "--depth", "8", hi=1023).stderr, "")
        self.assertEqual(self.gives(x, "x.y4m", file, hi=1000).stderr, "")

    def test_depth_leaves_the_inputs_that_cannot_hold_it(self):
        a, b = noise(1, HEIGHT, WIDTH), noise(1, HEIGHT, WIDTH, bits=10)
        graph = passing(a=1, b=1)
        graph["inputs"][1]["hi"] = 1023
        self.write("g.json", graph)
        narrow = self.write("a.y4m", y4m([[a]], "mono"))
        deep = self.write("b.y4m", y4m([[b]], "mono10"))
        self.plays([(a, 4 * a.astype(int))], "-i", narrow, narrow, "--depth", "10")
        dark = np.minimum((b + 2) // 4, 255)
        self.plays([(dark, dark)], "-i", deep, deep, "--depth", "8")
        warning = "'b' takes 10 bits a sample, and is given 8, which is dark"
        self.assertIn(warning, self.call(*RUN, "-i", deep, deep, "--depth", "8").stderr)
        self.fails(3, "give --depth 8", *RUN, "-i", deep, deep, "--depth", "10")
        self.write("g.json", passing(x=1))
        done = self.call(*RUN, "-i", narrow, "--depth", "10", "-o", "o.y4m")
        self.assertIn("written unscaled at --depth 10", done.stderr)
        self.assertEqual(Path("o.y4m").read_bytes(), y4m([[a.astype("<u2")]], "mono10"))


class Destinations(VideoTest):
    def setUp(self):
        super().setUp()
        self.write("g.json", passing(y=1, uv=2))
        self.file = y4m(clip("420"), "420jpeg")
        self.command = (*RUN, "-i", self.write("in.y4m", self.file), "-o")

    def test_standard_output_and_other_pipes(self):
        for script in [
            '"$@" - | cat > got',
            '"$@" y=- uv=- > got',
            '"$@" /dev/stdout > got',
            '"$@" /dev/fd/3 3>&1 | cat > got',
        ]:
            with self.subTest(script):
                self.call("sh", "-c", script, "sh", *self.command)
                self.assertEqual(Path("got").read_bytes(), self.file)
                self.assertEqual(sorted(os.listdir()), ["g.json", "got", "in.y4m"])
        still = y4m(clip("420", count=1), "420jpeg")
        self.write("in.y4m", still)
        self.assertEqual(subprocess.check_output([*self.command, "-"]), still)

    def test_standard_output_is_for_one_thing(self):
        self.fails(2, "--digest and the video", *self.command, "-", "--digest")
        self.fails(2, "No space", "sh", "-c", '"$@" - > /dev/full', "sh", *self.command)
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        done = subprocess.run([*self.command, "-"], stdout=ends[1], stderr=subprocess.PIPE)
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"not written to a terminal", done.stderr)
        self.write("g.json", passing(a=1, b=1))
        both = (*RUN, "--grey", "-i", "in.y4m", "in.y4m", "-o", "a=-", "b=/dev/stdout")
        self.fails(2, "written twice", *both)

    def test_a_clip_of_one_frame_takes_a_sequences_names(self):
        self.write("in.y4m", y4m(clip("420", count=1), "420jpeg"))
        for output, written in ("one/", "one/000000.npy"), ("y_{}.png", "y_000000.png"):
            self.call(*self.command, output)
            self.assertTrue(Path(written).is_file())

    def test_another_formats_name_makes_no_folder(self):
        self.fails(2, "writes no .mp4 files", *self.command, "out.MP4")
        Path("old.mkv").mkdir()
        for folder in "out.mp4/", "old.mkv", "take.2", "./-":
            self.call(*self.command, folder)
            self.assertTrue(Path(folder, "000002.npy").is_file())


class Faults(VideoTest):
    def test_bad_files_name_their_fault(self):
        good = y4m(clip("mono"), "mono")
        for content, pattern in [
            (b"RIFF", "not a Y4M"),
            (good[:-1], "ends inside frame 2, which has 34 of 35 bytes"),
            (good + b"junk", "frame 3 does not start"),
            (good[: good.index(b"FRAME")], "no frames"),
            (good.replace(b"W7", b"W-7"), "positive W and H"),
            (good.replace(b"mono", b"444alpha"), "colour space is '444alpha'"),
            (y4m([[np.full((1, 1, 1), 1024, "<u2")]], "mono10"), "1024.*10 bits"),
        ]:
            with self.subTest(pattern):
                self.rejects(2, pattern, "x.y4m", content)

    def test_a_late_failure_leaves_the_old_video(self):
        self.write("g.json", passing(200, x=1))
        self.write("in.y4m", y4m([[np.full((1, 2, 2), v, "u1")] for v in (1, 2, 201)], "mono"))
        command = (*RUN, "-i", "in.y4m", "-o", self.write("out.y4m", "old"))
        self.fails(3, r"field_range .*\(frame '000002'\)", *command)

    def test_what_a_video_cannot_take_or_hold(self):
        self.write("g.json", passing(a=3, b=3))
        self.write("three.y4m", y4m(clip("444"), "444"))
        self.write("two.y4m", y4m(clip("444", count=2), "444"))
        self.fails(2, "2 have no file", *RUN, "--sequence", "three.y4m")
        self.fails(2, "2 frames, and the sequence has 3", *RUN, "-i", "three.y4m", "two.y4m")
        self.fails(2, "1 or 3 channels", *RUN, "-i", "two.y4m", "two.y4m", "-o", "o.y4m", "o.y4m")
        self.write("g.json", passing(x=1))
        for side in 1, 2:
            self.write(f"in/{side}.npy", npy(noise(side, side)))
        self.fails(2, "frame 1 is 2x2 in mono", *RUN, "--sequence", "in", "-o", "o.y4m")
        self.write("g.json", passing(y=1, uv=2))
        inputs = ("-i", "in/2.npy", self.write("uv.npy", npy(noise(2, 3, 3))))
        self.fails(2, "is not 4:2:0", *RUN, *inputs, "-o", "o.y4m")


unittest.main()
