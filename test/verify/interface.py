# REQUIRES: python
# RUN: env PYTHONPATH=%S/Inputs:%build/python %venv %s %build/lib/libwaiops_verify.so %root
"""What the library refuses, what it says, and how arrays and configs reach it."""

import ctypes
import json
import re
import sys
import unittest
from pathlib import Path

import jsonschema
import numpy as np
import tvf
from cases import BF16, FP16, FP32, config, judge

from waiops.verify import VerifyError, config_for, verify_data

tvf_verify_data = tvf.load(sys.argv[1])
SCHEMA = json.loads(Path(sys.argv[2], "conformance/verify/verify-config.schema.json").read_text())
ONES = np.ones((2, 3))
SINGLES = ONES.astype(np.float32)
EXACT = config("EXACT", "FP32")
DOT = config("DOT_PRODUCT", "FP32", dot_product_info={"s": 0, "ks": 4})


def sizes(*values):
    return (ctypes.c_int32 * len(values))(*values)


def ref(array=ONES, type_name="FP64", **changes):
    return tvf.tensor(array, type_name, **changes)


def imp(array=SINGLES, type_name="FP32", **changes):
    return tvf.tensor(array, type_name, **changes)


class Calls(unittest.TestCase):
    def said(self, *arguments):
        with tvf.standard_error() as file:
            verdict = tvf_verify_data(*arguments)
            file.seek(0)
            return verdict, file.read()

    def test_each_fault_has_its_own_message(self):
        integers = imp(ONES.astype(np.int32), "INT32")
        huge = sizes(*[2**31 - 1] * 3)
        faults = [
            (None, None, imp(), EXACT, "reference tensor is missing"),
            (ref(), None, None, EXACT, "implementation tensor is missing"),
            (ref(), None, imp(), DOT, "bound tensor is missing; the mode DOT_PRODUCT"),
            (ref(), None, imp(), None, "config is missing"),
            (ref(name=None), None, imp(), EXACT, "has no name"),
            (ref(name=b"u\n"), None, imp(), EXACT, r'no tensor named "u\n"; it has ["t"]'),
            (ref(data=None), None, imp(), EXACT, "reference tensor has no data"),
            (ref(), None, imp(size=23), EXACT, "23 bytes of data; FP32 of shape [2, 3] takes 24"),
            (ref(shape=None), None, imp(), EXACT, "rank 2 and no shape"),
            (ref(rank=-1), None, imp(), EXACT, "negative rank -1"),
            (ref(shape=sizes(2, 0)), None, imp(shape=sizes(2, 0)), EXACT, "at least 1"),
            (ref(shape=sizes(-2, -3)), None, imp(), EXACT, "[-2, -3]"),
            (ref(shape=huge, rank=3), None, imp(), EXACT, "more than memory"),
            (ref(), None, imp(type=-77), EXACT, "unknown data type -77"),
            (ref(), None, imp(SINGLES.ravel()), EXACT, "ranks differ: the reference's is 2"),
            (ref(), None, imp(shape=sizes(3, 2)), EXACT, "implementation's is [3, 2]"),
            (ref(), ref(ONES[0]), imp(), DOT, "the bound's is 1"),
            (ref(), ref(ONES[:1]), imp(), DOT, "the bound's is [1, 3]"),
            (ref(), imp(), imp(), DOT, "the bound's type is FP32"),
            (ref(), None, imp(), config("EXACT", "FP32", shape=[2, 4]), "config's is [2, 4]"),
            (ref(), None, imp(), config("EXACT", "FP16"), "must be the config's, FP16"),
            (ref(), None, ref(), EXACT, "implementation's type is FP64"),
            (imp(), None, integers, EXACT, "the types differ"),
            (integers, None, integers, config("ROUND", "FP32"), "the tensors are INT32"),
            (ref(), None, imp(), config("NEAR", "FP32"), 'unknown mode "NEAR"'),
            (ref(), None, imp(), config("EXACT", "FP64"), 'unknown type "FP64"'),
        ]
        messages = set()
        for *arguments, expected in faults:
            verdict, message = self.said(*arguments)
            self.assertFalse(verdict, expected)
            self.assertIn(expected, message)
            self.assertEqual(message.count("\n"), 1)
            messages.add(message)
        self.assertEqual(len(messages), len(faults))

    def test_what_clients_of_the_tosa_library_pass(self):
        unaligned = np.frombuffer(b"\0" + SINGLES.tobytes(), np.float32, offset=1).reshape(2, 3)
        for arguments in [
            (ref(size=6), None, imp(size=6, name=None), EXACT),
            (ref(), ref(data=None), imp(unaligned), EXACT),
            (ref(rank=0, shape=None), None, imp(rank=0, shape=None), EXACT),
        ]:
            self.assertEqual(self.said(*arguments), (True, ""))


class Configs(unittest.TestCase):
    def test_the_schema_and_the_library_agree(self):
        def dot(**info):
            return config("DOT_PRODUCT", "FP32", dot_product_info=info)

        def ulp(**info):
            return config("ULP", "FP32", ulp_info=info)

        entries = EXACT["tensors"]
        jsonschema.Draft202012Validator.check_schema(SCHEMA)
        validator = jsonschema.Draft202012Validator(SCHEMA)
        for settings, complaint in [
            (EXACT, None),
            ({"tensors": entries}, None),
            (config("EXACT", "FP32", shape=[2, 3.0]), None),
            (ulp(ulp=0), None),
            (ulp(ulp=0.5, ulp_lower=1), None),
            (dot(s=-1, ks=2**31 - 1), None),
            (dot(s=5, ksb=1, abs_bound=6, variance_error_bound=1.6), None),
            (config("REDUCE_PRODUCT", "FP32", reduce_product_info={"n": 1}), None),
            (config("REDUCE_PRODUCT", "FP32", dot_product_info={"s": 0, "ks": 3}), None),
            (config("REDUCE_PRODUCT", "FP32", dot_product_info={"ks": 3}), None),
            (config("REDUCE_PRODUCT", "FP32"), None),
            ([], "it is []; it must be an object"),
            ({"version": "0.1"}, "tensors is missing"),
            ({"tensors": []}, "tensors is []"),
            (EXACT | {"version": 1}, "version is 1; it must be a string"),
            (EXACT | {"extra": 1}, 'unknown key "extra"'),
            ({"tensors": entries | {"u": 1}}, 'tensors["u"] is 1'),
            ({"tensors": {"t": {"mode": "EXACT"}}}, ".data_type is missing"),
            ({"tensors": {"t": {"data_type": "FP32"}}}, ".mode is missing"),
            (config("exact", "FP32"), "unknown mode"),
            (config("EXACT", 3), ".data_type is 3"),
            (config("EXACT", "FP32", ulp=1), 'unknown key "ulp"'),
            (config("EXACT", "FP32", shape=6), "an array"),
            (config("EXACT", "FP32", shape=[2, 0]), "shape[1] is 0"),
            (config("EXACT", "FP32", ulp_info={"ulp": -1}), "not negative"),
            (config("ROUND", "INT32"), "FP16, BF16 or FP32 in the mode ROUND"),
            (config("ULP", "FP32"), ".ulp_info is missing"),
            (ulp(), ".ulp is missing"),
            (ulp(ulp=-1e-9), "not negative"),
            (ulp(ulp="1"), '.ulp is "1"'),
            (ulp(ulp=True), ".ulp is true"),
            (ulp(ulp=1, ulp_lower=-1), ".ulp_lower is -1"),
            (ulp(ulp=1, ulps=1), 'unknown key "ulps"'),
            (config("DOT_PRODUCT", "FP32"), ".dot_product_info is missing"),
            (dot(ks=1), ".s is missing"),
            (dot(s=0), ".ks is missing"),
            (dot(s=6, ks=1), "from -1 to 5"),
            (dot(s=-2, ks=1), "from -1 to 5"),
            (dot(s=0, ks=0), ".ks is 0"),
            (dot(s=0, ks=1.5), "an integer"),
            (dot(s=0, ks=2**31), "an integer"),
            (dot(s=0, ks=1, ksb=1), "both ks and ksb"),
            (dot(s=0, ks=1, k=1), 'unknown key "k"'),
            (config("REDUCE_PRODUCT", "FP32", reduce_product_info={"n": 0}), ".n is 0"),
        ]:
            with self.subTest(settings):
                self.assertEqual(validator.is_valid(settings), complaint is None)
                if complaint is None:
                    self.assertTrue(verify_data(ONES, SINGLES, settings, bound=ONES))
                    continue
                with self.assertRaisesRegex(VerifyError, "^bad config: .*" + re.escape(complaint)):
                    verify_data(ONES, SINGLES, settings, bound=ONES)

    def test_a_product_of_no_stated_length_has_one_factor(self):
        one = np.float16([1])
        self.assertTrue(verify_data([1 + 2**-11], one, config("REDUCE_PRODUCT", "FP16")))
        further = [1 + 2**-11 + 2**-21]
        verdict = verify_data(further, one, config("REDUCE_PRODUCT", "FP16"))
        self.assertFalse(verdict)
        self.assertIn("the limit is that of one factor", verdict.message)
        two = config("REDUCE_PRODUCT", "FP16", dot_product_info={"ks": 2})
        self.assertTrue(verify_data(further, one, two))

    def test_text(self):
        text = json.dumps(config("ULP", "FP32", ulp_info={"ulp": 77}))
        self.assertTrue(verify_data(ONES, SINGLES, "\ufeff" + text))
        for bad in "", text[:-1], text + "x", text + "\0", "[" * 10**5, text.replace("77", "1e999"):
            self.assertRaises(VerifyError, verify_data, ONES, SINGLES, bad)

    def test_names(self):
        both = {"tensors": {"é": EXACT["tensors"]["t"]} | config("EXACT", "FP16")["tensors"]}
        self.assertTrue(verify_data(ONES, SINGLES, both, name="é"))
        self.assertRaisesRegex(VerifyError, "FP16", verify_data, ONES, SINGLES, both, name="t")
        self.assertRaisesRegex(VerifyError, "give name=", verify_data, ONES, SINGLES, both)

    def test_operators(self):
        def ulp(**info):
            return {"mode": "ULP", "ulp_info": info}

        def dot(s, ks):
            return {"mode": "DOT_PRODUCT", "dot_product_info": {"s": s, "ks": ks}}

        exact = {"mode": "EXACT"}
        product = {"mode": "REDUCE_PRODUCT", "reduce_product_info": {"n": 6}}
        for operator, data_type, more, expected in [
            ("CONV2D", "INT48", {}, exact),
            ("GREATER", "BOOL", {}, exact),
            ("tosa.max_pool2d", "fp16", {}, exact),
            ("RESIZE", "FP32", {"nearest": True}, exact),
            ("MUL", "BF16", {}, ulp(ulp=0.5)),
            ("RSQRT", "FP32", {}, ulp(ulp=2)),
            ("CAST", "FP16", {}, ulp(ulp=0.5, ulp_lower=1)),
            ("CAST", "FP16", {"input_type": "INT32"}, ulp(ulp=0.5)),
            ("MATMUL", "FP32", {"ks": np.int64(64), "test_set": 3}, dot(3, 64)),
            ("CONV2D", "FP32", {"ks": 27, "bias": True}, dot(-1, 28)),
            ("CONV2D", "BF16", {"ks": 512, "acc_type": "FP32"}, dot(-1, 2)),
            ("CONV2D", "BF16", {"ks": 513, "acc_type": "FP32"}, dot(-1, 3)),
            ("AVG_POOL2D", "FP16", {"ks": 91, "acc_type": "FP32"}, dot(-1, 2)),
            ("REDUCE_PRODUCT", "FP16", {"ks": 6}, product),
        ]:
            written = config_for(operator, data_type, name="y", **more)
            self.assertEqual(written["tensors"], {"y": expected | {"data_type": data_type.upper()}})
            jsonschema.validate(json.loads(json.dumps(written)), SCHEMA)

        for operator, data_type, more, complaint in [
            ("GELU", "FP32", {}, "not a TOSA 1.0 operator"),
            ("ADD", "FP64", {}, "unknown type"),
            ("ARGMAX", "FP32", {}, "never FP32"),
            ("ERF", "INT8", {}, "never INT8"),
            ("EXP", "FP32", {}, "depends on the inputs"),
            ("RESIZE", "FP32", {}, "depends on the inputs"),
            ("MATMUL", "FP32", {}, "ks is None"),
            ("MATMUL", "FP32", {"ks": 1, "bias": True}, "no bias"),
            ("MATMUL", "FP32", {"ks": 1, "test_set": 6}, "test_set is 6"),
            ("MATMUL", "FP32", {"ks": 1, "acc_type": "FP16"}, "acc_type is FP16"),
        ]:
            self.assertRaisesRegex(ValueError, complaint, config_for, operator, data_type, **more)


class Arrays(unittest.TestCase):
    def test_every_finite_16_bit_value_is_read_exactly(self):
        for form in FP16, BF16:
            ranks = range(1 - form.infinity, form.infinity)
            values = np.array([float(form.value(rank)) for rank in ranks])
            self.assertTrue(verify_data(values, form.from_ranks(ranks), config("EXACT", form.name)))

    def test_integers(self):
        for name, dtype, top in [
            ("BOOL", bool, 1),
            ("INT4", np.int8, 7),
            ("INT8", np.int8, 2**7 - 1),
            ("INT16", np.int16, 2**15 - 1),
            ("INT32", np.int32, 2**31 - 1),
            ("INT48", np.int64, 2**47 - 1),
        ]:
            right, wrong = np.array([-top - 1, top], dtype), np.array([-top - 1, top - 1], dtype)
            for reference in right, right.astype(np.float64):
                self.assertTrue(verify_data(reference, right, config("EXACT", name)), name)
                self.assertFalse(verify_data(reference, wrong, config("EXACT", name)), name)
        self.assertFalse(verify_data([2**60], [2**60 + 1], config("EXACT", "INT48")))
        self.assertFalse(verify_data([0.5], [0], config("EXACT", "INT48")))

    def test_equal_types_are_judged_as_that_type(self):
        one, after = FP16.array([1]), FP16.array([1 + 2**-10])
        self.assertTrue(verify_data(one, after, config("ULP", "FP32", ulp_info={"ulp": 1})))
        self.assertFalse(verify_data(one, after, config("ROUND", "FP16")))

    def test_layouts(self):
        values = np.arange(24.0).reshape(2, 3, 4)
        for dtype in "<f2", ">f2":
            stored = np.asfortranarray(values.astype(dtype))
            self.assertTrue(verify_data(values[:, ::-1], stored[:, ::-1], config("EXACT", "FP16")))
        self.assertTrue(verify_data(values, BF16.array(values).view("V2"), config("EXACT", "BF16")))
        self.assertIn("FP32[]", verify_data(2.5, np.float32(2.5), EXACT).message)
        for dtype in np.uint16, np.uint8, complex, object, [("a", "i2")]:
            with self.assertRaisesRegex(VerifyError, "implementation tensor's type"):
                verify_data(ONES, ONES.astype(dtype), config("EXACT", "INT16"))

    def test_a_failure_names_the_element_both_values_and_the_limit(self):
        reference = np.full((3, 40, 11), 1.5)
        result = reference.astype(np.float16)
        result[1, 30, 7] = result[2, 39, 10] = 1.75
        self.assertEqual(
            verify_data(reference, result, config("ULP", "FP16", ulp_info={"ulp": 64})).message,
            '"t" fails ULP as FP16[3, 40, 11]: element [1, 30, 7] is 1.75 and the reference is '
            "1.5; the limit on the error is 0.0625, which allows 1.4375 to 1.5625; "
            "failing elements: 2 of 1320",
        )
        info = {"dot_product_info": {"s": 0, "ks": 4}}
        for mode, value, expected in [
            ("FP_SPECIAL", -2, "is -2 and the reference is 1; the result must be positive and fin"),
            ("DOT_PRODUCT", 10, "the error is 9 units of 1, and the limit is 8 units"),
            ("DOT_PRODUCT", 5, "sum to 16, and the limit is 12.8; the worst element, [1], is 5"),
        ]:
            self.assertIn(
                expected, judge(FP32, mode, [1, 1], [1, value], [2**24] * 2, **info).message
            )


unittest.main(argv=sys.argv[:1])
