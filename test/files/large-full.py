# REQUIRES: full, runs-x86-64
# UNSUPPORTED: sanitized
# RUN: %python %s
"""Large files are read and written with no copy beyond the tensor and the runtime's own."""

import hashlib
import os
import unittest
from pathlib import Path

import numpy as np
from capped import CappedTest
from media import noise, passing, planes
from PIL import Image
from programs import ROW, identity

MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")


class Large(CappedTest):
    def test_an_8k_picture_of_95_mib(self):
        image = Image.fromarray(noise(9, 16, 3)).resize((7680, 4320), Image.NEAREST)
        image.save("x.jpg")
        np.save("x.npy", np.asarray(image))
        # The runtime holds the input and the output once more.
        self.compile(identity(3, 0, 255, max_elems=2**27))
        for source, result in ("x.npy", "y.y4m"), ("y.y4m", "y.png"), ("y.png", "y.npy"):
            self.run_within(464, "--hwc", "-i", source, "-o", result)
        self.assertTrue(np.array_equal(np.load("y.npy"), planes(image)))

        # A second input that is refused ends the command once the picture has been read.
        self.compile(passing(x=3, z=2) | {"max_elems": 2**27})
        for source in "x.npy", "x.jpg", "y.png", "y.y4m":
            done = self.run_within(128, "--hwc", "-i", source, ROW, status=3)
            self.assertIn("model_mismatch at input:1", done.stderr)

    @unittest.skipIf(MEMORY < 15 * 2**30, "this machine has too little memory")
    def test_an_npy_file_and_a_digest_past_2_to_the_31_bytes(self):
        shape = (1, 16400, 16384)
        x = np.lib.format.open_memmap("x.npy", "w+", "<i8", shape)
        x[0, ::1025, ::1025] = noise(16, 16, bits=16).astype(np.int64) << 30
        x[0, -1] = -np.arange(shape[2])
        x.flush()
        self.compile(identity(1, -(2**50), 2**50, max_elems=2**29))
        flags = ("-i", "x.npy", "-o", "y.npy", "--digest")
        done = self.run_within(5 * x.nbytes // 2**20, *flags)
        wanted = hashlib.sha256(np.array(shape, "<i8"))
        wanted.update(x)
        self.assertEqual(done.stdout.strip(), wanted.hexdigest())
        self.assertGreater(Path("y.npy").stat().st_size, 2**31)
        y = np.load("y.npy", "r")
        self.assertTrue(np.array_equal(y[0, -1], x[0, -1]))
        self.assertTrue(np.array_equal(y[0, ::1025], x[0, ::1025]))


unittest.main()
