# RUN: %python %s %t
"""TOSA, to the bit, against MLIR's own lowering of the same function."""

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import numpy as np
from importing import SCRATCH, SEED, Import, main

random = np.random.default_rng(SEED)
PIPELINE = (
    "builtin.module(func.func(tosa-optional-decompositions,tosa-to-linalg-named,tosa-to-linalg,"
    "tosa-to-arith{include-apply-rescale},tosa-to-tensor),"
    "one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops,"
    "expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,"
    "reconcile-unrealized-casts)"
)
SUMS = "acc_type = i32, stride = array<i64: {}>"


def tensor(shape, bits):
    return "tensor<" + "".join(f"{size}x" for size in shape) + f"i{bits}>"


def noise(bits, *shape):
    return random.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), shape)


class Program:
    """One function of one int8 argument. Values are (name, type, shape)."""

    def __init__(self, *shape):
        self.data, self.lines = noise(8, *shape), []
        self.x = ("%x", tensor(shape, 8), shape)

    def op(self, name, operands, shape, bits, attributes=""):
        kind = tensor(shape, bits) if bits else f"!tosa.shape<{shape[0]}>"
        result = f"%v{len(self.lines)}"
        names, types = (", ".join(each[k] for each in operands) for k in (0, 1))
        self.lines.append(
            f'{result} = "tosa.{name}"({names}) {{{attributes}}} : ({types}) -> {kind}'
        )
        return result, kind, shape

    def const(self, values, bits):
        values = np.atleast_1d(values)
        dense = f"values = dense<{json.dumps(values.tolist())}> : {tensor(values.shape, bits)}"
        return self.op("const", [], values.shape, bits, dense)

    def shape(self, *values):
        dense = f"values = dense<{list(values)}> : tensor<{len(values)}xindex>"
        return self.op("const_shape", [], [len(values)], None, dense)

    def rescale(self, x, shift, mode, bits=8, zero=0, zero_bits=32, channels=1, unsigned=""):
        mul = random.integers(2**30, 2**31, channels)
        lists = [self.const(mul, 32), self.const([shift] * channels, 8)]
        zeros = [self.const(zero, zero_bits), self.const(3 if bits == 8 else 0, bits)]
        attributes = (
            f"scale32 = true, rounding_mode = #tosa.rounding_mode<{mode}_ROUND>,"
            f" input_unsigned = {json.dumps(unsigned == 'input')},"
            f" output_unsigned = {json.dumps(unsigned == 'output')},"
            f" per_channel = {json.dumps(channels > 1)}"
        )
        return self.op("rescale", [x, *lists, *zeros], x[2], bits, attributes)

    def convolve(self, name, x, kernel, shape, attributes):
        lists = [self.const(noise(8, *kernel), 8), self.const(noise(14, shape[-1]), 32)]
        return self.op(
            name, [x, *lists, self.const(-5, 8), self.const(2, 8)], shape, 32, attributes
        )

    def function(self, results):
        names, types = (", ".join(each[k] for each in results) for k in (0, 1))
        body = "\n".join([*self.lines, f"return {names} : {types}"])
        return f"func.func @model(%x: {self.x[1]}) -> ({types}) {{\n{body}\n}}\n"

    def imported(self, results):
        (SCRATCH / "model.mlir").write_text(self.function(results))
        return Import(SCRATCH / "model.mlir")

    def lowered(self, results):
        wide = [self.op("cast", [y], y[2], 32) for y in results]
        lines = [
            "func.func private @printMemrefI32(tensor<*xi32>)\nfunc.func @main() {",
            f"%x = arith.constant dense<{self.data.tolist()}> : {self.x[1]}",
            *self.lines,
        ]
        for name, kind, _ in wide:
            lines.append(f"{name}_any = tensor.cast {name} : {kind} to tensor<*xi32>")
            lines.append(f"call @printMemrefI32({name}_any) : (tensor<*xi32>) -> ()")
        source = "\n".join([*lines, "return\n}"])
        llvm = subprocess.check_output(
            ["mlir-opt", f"-pass-pipeline={PIPELINE}"], input=source, text=True
        )
        folder = Path(shutil.which("mlir-runner")).resolve().parents[1] / "lib"
        libraries = ",".join(f"{folder}/libmlir_{c}runner_utils.so" for c in ("", "c_"))
        command = ["mlir-runner", "--entry-point-result=void", f"--shared-libs={libraries}"]
        printed = subprocess.check_output(command, input=llvm, text=True)
        return [np.array(json.loads(data)) for data in re.findall(r"data = ([^U]*)", printed)]


class Tosa(unittest.TestCase):
    def agree(self, p, results):
        actual = p.imported(results)(input0=p.data)
        for index, (ours, theirs) in enumerate(zip(actual, p.lowered(results), strict=True)):
            self.assertGreater(len(np.unique(theirs)), 1, f"output {index} could hide any fault")
            np.testing.assert_array_equal(ours, theirs, f"output {index}")

    def test_network(self):
        p = Program(1, 9, 8, 3)
        window = ", pad = array<i64: 1, 1, 2, 1>, dilation = array<i64: 1, 2>"
        sums = p.convolve("conv2d", p.x, (4, 3, 3, 3), (1, 5, 7, 4), SUMS.format("2, 1") + window)
        y, single = (p.rescale(sums, 39, mode, channels=4) for mode in ("DOUBLE", "SINGLE"))
        y = p.op("clamp", [y], y[2], 8, "min_val = -100 : i8, max_val = 90 : i8")
        y = p.op("table", [y, p.const(noise(8, 256), 8)], y[2], 8)
        attributes = SUMS.format("1, 1") + window
        deep = p.convolve("depthwise_conv2d", y, (3, 3, 4, 2), (1, 5, 6, 8), attributes)
        attributes = SUMS.format("2, 2") + ", out_pad = array<i64: 0, 1, -1, 0>"
        up = p.convolve("transpose_conv2d", y, (2, 3, 3, 4), (1, 12, 14, 2), attributes)
        pool = "kernel = array<i64: 2, 3>, stride = array<i64: 1, 2>, pad = array<i64: 1, 0, 1, 1>"
        most = p.op("max_pool2d", [y], (1, 5, 4, 4), 8, pool)
        zeros = [p.const(7, 8), p.const(-3, 8)]
        mean = p.op("avg_pool2d", [y, *zeros], most[2], 8, pool + ", acc_type = i32")
        flat = p.op("reshape", [mean, p.shape(1, 1, 80)], (1, 1, 80), 8)
        logits = p.op("matmul", [flat, p.const(noise(8, 1, 80, 6), 8), *zeros], (1, 1, 6), 32)
        self.agree(p, [single, y, deep, up, most, mean, logits])

    def test_elements_and_moves(self):
        p = Program(1, 4, 6, 4)
        shape, results = p.x[2], []
        a = p.rescale(p.x, 20, "SINGLE", 32, -9, 8)
        b = p.op("cast", [p.op("negate", [p.x, p.const(1, 8), p.const(4, 8)], shape, 8)], shape, 32)
        gains = p.const(noise(12, 1, 1, 1, 4), 32)
        for name in "add", "sub", "minimum", "maximum":
            results += [p.op(name, [a, other], shape, 32) for other in (b, gains)]
        results += [p.op("mul", [a, y, p.const(s, 8)], shape, 32) for y, s in ((b, 0), (gains, 5))]
        results.append(p.op("abs", [a], shape, 32))
        three = p.const([[[[3]]]], 32)
        for flag in "true", "false":
            results.append(p.op("arithmetic_right_shift", [a, three], shape, 32, f"round = {flag}"))
        words = p.rescale(p.x, 23, "SINGLE", 16, 0, 8)
        results.append(p.op("table", [words, p.const(noise(15, 513), 16)], shape, 32))
        for name in "reduce_sum", "reduce_max", "reduce_min":
            results.append(p.op(name, [a], (1, 1, 6, 4), 32, "axis = 1 : i32"))
            results.append(p.op(name, [a], (1, 4, 6, 1), 32, "axis = 3 : i32"))
        results.append(p.op("argmax", [p.x], (1, 4, 6), 32, "axis = 3 : i32"))
        y = p.op("concat", [a, b], (1, 4, 6, 8), 32, "axis = 3 : i32")
        y = p.op("pad", [y, p.shape(0, 0, 1, 2, 0, 1, 1, 0), p.const(-7, 32)], (1, 7, 7, 9), 32)
        y = p.op("slice", [y, p.shape(0, 0, 2, 0), p.shape(1, 6, 5, 8)], (1, 6, 5, 8), 32)
        y = p.op("reshape", [y, p.shape(1, 6, 5, 2, 2, 2)], (1, 6, 5, 2, 2, 2), 32)
        y = p.op("transpose", [y], (1, 6, 2, 5, 2, 2), 32, "perms = array<i32: 0, 1, 3, 2, 4, 5>")
        results.append(p.op("reshape", [y, p.shape(1, 12, 10, 2)], (1, 12, 10, 2), 32))
        self.agree(p, results)

    def test_bits_and_truths(self):
        p = Program(1, 4, 6, 4)
        shape = p.x[2]
        a = p.op("mul", [p.x, p.const(noise(8, *shape), 8), p.const(0, 8)], shape, 32)
        b = p.op("cast", [p.op("reverse", [p.x], shape, 8, "axis = 2 : i32")], shape, 32)
        results = [p.op("cast", [a], shape, 8), p.op("clz", [a], shape, 32)]
        results += [p.op(f"bitwise_{name}", [a, b], shape, 32) for name in ("and", "or", "xor")]
        results.append(p.op("bitwise_not", [a], shape, 32))
        bits = p.op("bitwise_and", [b, p.const([[[[15]]]], 32)], shape, 32)
        results += [p.op(f"logical_{to}_shift", [a, bits], shape, 32) for to in ("left", "right")]
        results.append(p.op("arithmetic_right_shift", [a, bits], shape, 32, "round = true"))
        odd = p.op("bitwise_or", [b, p.const([[[[1]]]], 32)], shape, 32)
        results += [p.op("intdiv", [x, odd], shape, 32) for x in (a, p.const([[[[999]]]], 32))]
        results.append(p.op("add", [a, p.const(noise(32, *shape), 32)], shape, 32))
        same = p.op("equal", [b, odd], shape, 1)
        above = p.op("greater", [a, b], shape, 1)
        truths = [same, above, p.op("greater_equal", [b, odd], shape, 1)]
        truths += [p.op(f"logical_{how}", [same, above], shape, 1) for how in ("and", "or", "xor")]
        truths += [p.op("logical_not", [above], shape, 1), p.op("cast", [bits], shape, 1)]
        results += [*truths, p.op("select", [above, a, b], shape, 32)]
        results.append(p.rescale(p.x, 31, "SINGLE", 8, -100, 8, unsigned="input"))
        results.append(p.rescale(p.x, 29, "SINGLE", 8, 5, 8, unsigned="output"))
        self.agree(p, results)

    def test_moves_along_the_sides(self):
        p = Program(1, 3, 4, 2)
        flipped = p.op("reverse", [p.x], p.x[2], 8, "axis = 1 : i32")
        results = [p.op("concat", [p.x, flipped], (1, 3, 8, 2), 8, "axis = 2 : i32")]
        results.append(p.op("tile", [p.x, p.shape(1, 2, 3, 2)], (1, 6, 12, 4), 8))
        for mode, bits, offset in ("NEAREST_NEIGHBOR", 8, -1), ("BILINEAR", 32, 1):
            lists = [p.shape(4, 2, 6, 2), p.shape(offset, 0), p.shape(2 + offset, 4)]
            attributes = f"mode = #tosa.resize_mode<{mode}>"
            results.append(p.op("resize", [p.x, *lists], (1, 6, 12, 2), bits, attributes))
        self.agree(p, results)

    def test_what_floats_cannot_follow(self):
        p = Program(1, 4, 6, 4)
        halves = p.op(
            "arithmetic_right_shift", [p.x, p.const([[[[1]]]], 8)], p.x[2], 8, "round = true"
        )
        self.agree(p, [p.op("table", [halves, p.const(noise(8, 256), 8)], p.x[2], 8)])

    def test_product_of_two_tensors(self):
        for batch in 1, 3:
            p = Program(batch, 5, 5)
            zeros = [p.const(7, 8), p.const(-3, 8)]
            other = p.op("reverse", [p.x], p.x[2], 8, "axis = 1 : i32")
            self.agree(p, [p.op("matmul", [p.x, other, *zeros], p.x[2], 32)])

    def test_long_lists_mean_what_mlir_reads(self):
        """The importer respells them in hex itself, and MLIR does so for the bytecode."""
        p = Program(1, 20, 30, 4)
        results = []
        for bits in 8, 16, 32:
            values = noise(bits, *p.x[2])
            values[0, 0, 0] = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1, 2**bits - 1, 0
            x = p.op("cast", [p.x], p.x[2], bits)
            results.append(p.op("maximum", [x, p.const(values, bits)], p.x[2], bits))
        decoy = p.lines[1].replace('"', "")
        p.lines[0] += f' loc("\\"{decoy}") // "{decoy}'
        imported = p.imported(results)
        bytecode = SCRATCH / "model.mlirbc"
        command = ["mlir-opt", SCRATCH / "model.mlir", "--emit-bytecode", "-o", bytecode]
        subprocess.run(command, check=True)
        other = Import(bytecode, name="bytecode")
        self.assertEqual(imported.graph, other.graph)
        self.assertEqual(imported.path.read_bytes(), other.path.read_bytes())

    def test_faults_in_and_after_a_long_list(self):
        p = Program(1, 40, 50, 1)
        y = p.op("maximum", [p.x, p.const(np.ones(p.x[2], int), 8)], p.x[2], 8)
        text = p.function([y])
        for old, new in [("[1]", each) for each in ("[256]", "[-129]", "[-0]", "[1, 1]", "1")] + [
            ("[1], ", ""),
            ("]]]]>", "]]]] 1>"),
        ]:
            (SCRATCH / "model.mlir").write_text(text.replace(old, new, 1))
            self.assertIn("not valid MLIR", Import(SCRATCH / "model.mlir").errors, new)
        text = text.replace("]], ", "]],\n").replace("tosa.maximum", "tosa.pow")
        (SCRATCH / "model.mlir").write_text(text)
        self.assertRegex(Import(SCRATCH / "model.mlir").errors, r"\b42\b")

    def test_millions_of_decimal_weights(self):
        p = Program(1, 1, 2000)
        weights, zero = noise(8, 1, 2000, 1500), p.const(0, 8)
        y = p.op("matmul", [p.x, p.const(weights, 8), zero, zero], (1, 1, 1500), 32)
        np.testing.assert_array_equal(p.imported([y])(input0=p.data)[0], p.data @ weights)

    def test_a_width_that_tosa_does_not_have(self):
        p = Program(1, 2, 2, 2)
        y = p.op("cast", [p.x], p.x[2], 5)
        imported = p.imported([p.op("cast", [y], y[2], 8)])
        self.assertIn("only the integer profile", imported.errors)

    def test_refusals(self):
        p = Program(1, 2, 2, 2)
        y = p.op("reduce_product", [p.x], (1, 2, 2, 1), 8, "axis = 3 : i32")
        imported = p.imported([p.rescale(y, 30, "INEXACT", 8, 0, 8)])
        self.assertEqual(imported.status, 3)
        self.assertRegex(
            imported.errors, r"'line 2' \(tosa.reduce_product\).*\n.*'line 7' \(tosa.rescale\)"
        )


main()
