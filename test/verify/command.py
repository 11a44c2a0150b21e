# REQUIRES: python
# RUN: env PYTHONPATH=%S/Inputs:%root/test/tools/Inputs:%build/python %venv %s
import json
import unittest

import numpy as np
from cases import BF16, config
from programs import ProgramTest

VALUES = np.arange(24.0).reshape(2, 1, 3, 2, 2)


class Verify(ProgramTest):
    def command(self, settings, program="waiops", **arrays):
        words = [program, "verify", "--config", self.write("config.json", settings), "--name", "t"]
        for flag, array in arrays.items():
            np.save(f"{flag}.npy", array)
            words += [f"--{flag}", f"{flag}.npy"]
        return words

    def test_types_and_layouts(self):
        for name, imp in [
            ("FP16", VALUES.astype(">f2")),
            ("FP32", np.asfortranarray(VALUES, ">f4")),
            ("BF16", BF16.array(VALUES)),
            ("BF16", BF16.array(VALUES).view("V2")),
            ("INT4", np.asfortranarray(VALUES, np.int8)),
            ("INT8", VALUES.astype(np.int8)),
            ("INT16", VALUES.astype(np.int16)),
            ("INT32", VALUES.astype(np.int32)),
            ("INT48", VALUES.astype(np.int64)),
        ]:
            done = self.call(*self.command(config("EXACT", name), ref=VALUES, imp=imp))
            self.assertEqual(done.stdout, f'"t" passes EXACT as {name}[2, 1, 3, 2, 2]\n')

    def test_a_failure(self):
        for program in "waiops", "waiops-run":
            words = self.command(config("EXACT", "BOOL"), program, ref=True, imp=False)
            said = self.call(*words, status=1).stdout
            self.assertIn("element [] is false and the reference is true; the limit", said)

    def test_a_bound_and_a_config_in_place(self):
        settings = config("DOT_PRODUCT", "FP32", dot_product_info={"s": 0, "ks": 4})
        imp = np.float32(VALUES + 1)
        for scale, status in (2**24, 0), (2**20, 1):
            words = self.command(
                settings, ref=VALUES, imp=imp, bound=np.full(imp.shape, scale * 1.0)
            )
            words[3] = json.dumps(settings)
            self.call(*words, status=status)
        self.fails(2, "bound tensor is missing", *words[:-2])

    def test_errors(self):
        exact, imp = config("EXACT", "FP32"), np.float32(VALUES)
        for settings, array, pattern in [
            (b"{", imp, "bad config: it is not JSON"),
            ({"tensors": {}}, imp, 'no tensor named "t"'),
            (exact, imp.ravel(), "the ranks differ"),
            (exact, imp[:0], "at least 1"),
            (exact, np.float16(imp), "must be the config's, FP32"),
            (exact, np.uint16(imp), "'imp.npy': its element type is 'u2'"),
            (exact, np.complex64(imp), "'imp.npy': its element type is '<c8'"),
        ]:
            self.fails(2, pattern, *self.command(settings, ref=VALUES, imp=array))
        words = self.command(exact, ref=VALUES, imp=imp)
        self.fails(2, "--imp is required", *words[:-2])
        self.fails(2, "absent.npy", *words[:-1], "absent.npy")
        self.fails(2, "not an .npy file", *words[:-1], "config.json")


unittest.main()
