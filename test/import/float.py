# RUN: %python %s %t
"""Float ONNX: quality against NumPy on inputs that calibration did not see, and every refusal."""

import json
import os
import re
import subprocess
import unittest
from pathlib import Path

import numpy as np
import onnx
from importing import SCRATCH, SEED, Import, Net, main, snr, waiops

from reference import evaluate

random = np.random.default_rng(SEED)
SAME = {"pads": [1, 1, 1, 1]}
RED = Path(__file__).parent / "Inputs/red.jpg"


def noise(*shape, scale=1.0):
    return (random.standard_normal(shape) * scale).astype(np.float32)


def weights(*shape):
    return noise(*shape, scale=np.prod(shape[1:]) ** -0.5)


def samples(*shape, count=3):
    return [{"x": noise(*shape)} for _ in range(count)]


def codec():
    """A residual, a transposed convolution, IGDN and GDN, a gate, and a shuffle by Reshape."""
    net = Net()
    x = net.input("x", [1, 8, "h", "w"])
    y = net.Add(x, net.Relu(net.Conv(x, weights(8, 8, 3, 3), noise(8), **SAME)))
    y = net.ConvTranspose(y, weights(8, 8, 4, 4), noise(8), strides=[2, 2], **SAME)
    for apply in net.Mul, net.Div:
        squares = net.Pow(y, np.float32(2))
        y = apply(y, net.Sqrt(net.Conv(squares, abs(weights(8, 8, 1, 1)), abs(noise(8)) + 0.5)))
    y = net.Mul(y, net.Sigmoid(net.Conv(net.LeakyRelu(y), weights(8, 8, 1, 1))))
    y = net.Conv(net.Concat(y, net.Abs(y), axis=1), weights(4, 16, 3, 3), **SAME)
    sides = net.Gather(net.Shape(y), [2, 3])
    y = net.Reshape(y, net.Concat([1, 1, 2, 2], sides, axis=0))
    y = net.Transpose(y, perm=[0, 1, 4, 2, 5, 3])
    return net.model(net.Reshape(y, net.Concat([1, 1], net.Mul(sides, 2), axis=0)))


def classifier(pooled):
    net = Net()
    y = net.Transpose(net.input("x", ["n", 8, 6, 3]), perm=[0, 3, 1, 2])
    y = net.Conv(y, weights(8, 3, 3, 3), strides=[2, 2], **SAME)
    y = net.BatchNormalization(y, noise(8), noise(8), noise(8), abs(noise(8)) + 0.1)
    y = net.Clip(y, np.float32(0), np.float32(6))
    y = net.Flatten(net.GlobalAveragePool(y) if pooled else y)
    return net.model(net.Softmax(net.Gemm(y, weights(8 if pooled else 96, 5), noise(5))))


def one_convolution(filters):
    net = Net()
    return net.model(net.Conv(net.input("x", [1, filters.shape[1], 8, 8]), filters, **SAME))


def png(samples, white):
    """A graph with no operators writes it."""
    port = {"name": "x", "channels": len(samples), "lo": 0, "hi": white}
    copy, array, picture = (SCRATCH / f"picture.{kind}" for kind in ("json", "npy", "png"))
    copy.write_text(
        json.dumps({"format": "waiops/1", "inputs": [port], "ops": [], "outputs": ["x"]})
    )
    np.save(array, samples)
    waiops("run", copy, "--device", "interp", "-i", array, "-o", picture)
    return picture


def limbs(imported):
    return float(re.search(r"takes (\S+) of 8 bits", imported.report)[1])


class Quality(unittest.TestCase):
    def quality(self, model, imported, **feeds):
        return snr(evaluate(model, **feeds)[0], imported(**feeds)[0])

    def test_codec_at_other_sides(self):
        model, calibration = codec(), samples(1, 8, 16, 16)
        for bits, least in ("8", 25), ("16", 60):
            imported = Import(model, "--bits", bits, samples=calibration)
            self.assertGreater(self.quality(model, imported, x=noise(1, 8, 5, 11)), least)
            self.assertEqual(imported.graph["max_elems"], 2**32)
            self.assertNotIn("max_h", imported.graph["inputs"][0])

    def test_auto_spends_limbs_only_for_the_target(self):
        model, calibration = codec(), samples(1, 8, 16, 16, count=1)
        spent = []
        for target in 20, 45, 60:
            imported = Import(model, "--target-snr", target, samples=calibration)
            self.assertGreater(self.quality(model, imported, **calibration[0]), target - 0.01)
            spent.append(limbs(imported))
        self.assertTrue(1 == spent[0] < spent[1] < spent[2], spent)
        self.assertIn(
            "do not reach", Import(model, "--target-snr", 150, samples=calibration).report
        )

    def test_report_is_true_and_the_file_repeats(self):
        model, calibration = codec(), samples(1, 8, 8, 8, count=1)
        model.graph.node[0].name = "<script>"
        page = SCRATCH / "report.html"
        imported = Import(model, "--bits", "16:8", "--report", page, samples=calibration)
        claimed = float(re.search(r"^output.*", imported.report, re.M)[0].split()[-3])
        self.assertAlmostEqual(claimed, self.quality(model, imported, **calibration[0]), delta=0.1)
        self.assertRegex(imported.report, r"<script> +Conv +16:8 +\w+")
        self.assertNotIn("<script>", page.read_text())
        self.assertEqual(page.read_text().count("data:image/png;base64,iVBOR"), 3)
        first = imported.path.read_bytes()
        self.assertEqual(
            first, Import(model, "--bits", "16:8", samples=calibration).path.read_bytes()
        )

    def test_rounding_makes_up_for_its_errors(self):
        """On inputs that move together, it beats rounding each weight to the nearest."""
        filters = weights(8, 16, 3, 3)
        model = one_convolution(filters)
        xs = [noise(1, 1, 1, 1) + noise(1, 1, 16, 16) + noise(1, 16, 16, 16) / 20 for _ in range(9)]
        imported = Import(model, "--bits", "4:16", samples=[{"x": x} for x in xs[1:]])
        step = abs(filters).max((1, 2, 3), keepdims=True) / 7
        (nearest,) = evaluate(one_convolution(np.rint(filters / step) * step), x=xs[0])
        plain = snr(evaluate(model, x=xs[0])[0], nearest)
        self.assertGreater(self.quality(model, imported, x=xs[0]), plain + 4)

    def test_each_channel_has_its_own_zero_unless_it_is_padded(self):
        """Channels that lie to one side of 0 keep all 8 bits, whichever side that is."""
        sides = np.float32([1, -1, 1, -1])[:, None, None]
        xs = [np.float32(random.uniform(0, 1, (1, 4, 32, 32))) * sides for _ in range(3)]
        for pads in [0] * 4, [1] * 4:
            net = Net()
            taps = np.eye(4, dtype=np.float32)[:, :, None, None]
            model = net.model(net.Conv(net.input("x", xs[0].shape), taps, pads=pads))
            imported = Import(model, "--bits", "16:8", samples=[{"x": x} for x in xs[1:]])
            # Steps of 1/255 give 54 dB, and ranges are up to half as wide again.
            self.assertGreater(self.quality(model, imported, x=xs[0]), 50)

    def test_an_activation_of_several_nodes_is_one_table(self):
        net = Net()
        x = net.input("x", [1, 2, 16, 16])
        model = net.model(net.Mul(x, net.Sigmoid(net.Mul(x, np.float32(1.702)))))
        imported = Import(model, samples=samples(1, 2, 16, 16))
        self.assertNotIn("mul", [each["op"] for each in imported.graph["ops"]])
        self.assertGreater(self.quality(model, imported, x=noise(1, 2, 16, 16)), 65)

    def test_shrinking_by_whole_factors_at_other_sides(self):
        x = np.float32(random.integers(-50, 50, (1, 2, 9, 14)))
        blocks = x[..., :12].reshape(1, 2, 3, 3, 3, 4)[:, :, :, 1]
        for mode, expected in ("nearest", blocks[..., 1]), ("linear", blocks[..., 1:3].mean(-1)):
            net = Net()
            scales = np.float32([1, 1, 1 / 3, 1 / 4])
            y = net.Resize(net.input("x", [1, 2, 6, 8]), "", scales, mode=mode)
            (actual,) = Import(net.model(y), samples=[{"x": x}])(x=x)
            np.testing.assert_array_equal(actual, expected)

    def test_resizing_to_another_tensor_follows_it_or_refuses(self):
        net = Net()
        x = net.input("x", [1, 2, "h", "w"])
        half = net.Conv(x, weights(2, 2, 3, 3), strides=[2, 2], **SAME)
        model = net.model(net.Resize(half, "", "", net.Shape(x)))
        imported = Import(model, samples=samples(1, 2, 8, 8))
        self.assertEqual(imported(x=noise(1, 2, 12, 6))[0].shape, (1, 2, 12, 6))
        self.assertEqual(imported.decode([noise(2, 11, 6)]).returncode, 3)

    def test_a_fixed_end_of_a_symbolic_side_is_not_its_end(self):
        for end, pinned in (8, True), (2**63 - 1, False):
            net = Net()
            model = net.model(net.Slice(net.input("x", [1, 2, "h", "w"]), [2], [end], [2]))
            report = Import(model, samples=samples(1, 2, 8, 8)).report
            self.assertEqual("runs only at 8x8" in report, pinned)

    def test_what_exporters_put_around_a_picture(self):
        """TensorFlow's resize and padded pool, and then a cast to bytes."""
        net, x = Net(11), np.float32(random.integers(-99, 399, (1, 2, 5, 6)))
        y = net.Pad(net.input("x", x.shape), [0, 0, 0, 0, 0, 0, 0, 1], np.float32(-np.inf))
        y = net.Div(net.MaxPool(y, kernel_shape=[1, 2]), np.float32(2))
        how = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": "floor"}
        y = net.Resize(y, "", np.float32([1, 1, 2, 2]), **how)
        y = net.Cast(net.Clip(y, np.float32(-20), np.float32(127)), to=onnx.TensorProto.INT8)
        pooled = np.maximum(x, x[..., [1, 2, 3, 4, 5, 5]]) / 2
        expected = pooled.repeat(2, 2).repeat(2, 3).clip(-20, 127).astype(np.int8)
        np.testing.assert_array_equal(Import(net.model(y), samples=[{"x": x}])(x=x)[0], expected)

    def test_hundreds_of_layers_share_their_bits_in_runs(self):
        net = Net()
        y = net.input("x", [1, 2, 4, 4])
        for angle in random.uniform(0, 6, 300):
            turn = np.float32([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            y = net.Conv(y, turn[:, :, None, None])
        model, calibration = net.model(y), samples(1, 2, 4, 4, count=1)
        imported = Import(model, "--target-snr", 30, samples=calibration)
        self.assertGreater(self.quality(model, imported, **calibration[0]), 29.99)
        self.assertTrue(1 < limbs(imported) < 4, limbs(imported))

    def test_the_logarithm_of_a_sum_of_powers(self):
        net, x = Net(), noise(1, 3, 8, 8, scale=8)
        y = net.Log(net.ReduceSum(net.Exp(net.input("x", x.shape)), [1], keepdims=0))
        (actual,) = Import(net.model(y), samples=[{"x": x}])(x=x)
        self.assertGreater(snr(np.log(np.exp(x).sum(1)), actual), 65)

    def test_a_long_axis_of_a_constant_is_reduced(self):
        net, x, long = Net(), noise(1, 3, 8, 8), np.abs(noise(1, 3, 1, 40001))
        y = net.Mul(net.input("x", x.shape), net.ReduceMean(long, axes=[3]))
        (actual,) = Import(net.model(y), "--bits", 16, samples=[{"x": x}])(x=x)
        self.assertGreater(snr(x * long.mean(3, keepdims=True), actual), 65)

    def test_sides_are_computed_in_the_models_own_types(self):
        def scaled(net, x):
            return net.Mul(net.Cast(net.Shape(x), to=1), factors)

        def sizes_of_half_the_least(net):
            return net.Mul(net.Div(net.ReduceMin([7, 9]), [2]), [0, 0, 2, 2])

        factors = np.float32([1, 1, 0.7, 0.7])
        for side, operands in [
            (7, lambda net, x: [factors]),
            (7, lambda net, x: ["", net.Cast(scaled(net, x), to=7)]),
            (7, lambda net, x: ["", net.Cast(net.Floor(scaled(net, x)), to=7)]),
            (6, lambda net, x: ["", net.Add(sizes_of_half_the_least(net), [1, 1, 0, 0])]),
        ]:
            net = Net()
            x = net.input("x", [1, 1, 10, 10], np.int8)
            imported = Import(net.model(net.Resize(x, "", *operands(net, x))))
            self.assertEqual(
                imported(x=np.ones((1, 1, 10, 10), np.int8))[0].shape[2:], (side, side)
            )

    def test_a_power_of_a_side_ties_the_graph_to_it(self):
        net = Net()
        x = net.input("x", [1, 1, "h", "w"])
        y = net.Pow(x, net.Cast(net.Gather(net.Shape(x), 2), to=1))
        self.assertIn("runs only at 3x8", Import(net.model(y), samples=samples(1, 1, 3, 8)).report)

    def test_an_input_that_is_an_output_too(self):
        net = Net()
        y = net.Tile(net.Sigmoid(net.input("x", [1, 1, 4, 4])), [1, 1, 2, 2])
        imported, x = Import(net.model(y, "x"), samples=samples(1, 1, 4, 4)), noise(1, 1, 4, 4)
        self.assertGreater(snr(x, imported(x=x)[1]), 70)

    def test_zeros_and_ones_are_whole_numbers(self):
        x = np.float32(random.integers(0, 2, (1, 2, 8, 8)))
        imported = Import(one_convolution(weights(2, 2, 3, 3)), samples=[{"x": x}])
        self.assertEqual(imported.graph["meta"]["io"]["x"]["scale"], 1)

    def test_pooled_classifier_in_nhwc(self):
        model = classifier(pooled=True)
        imported = Import(model, "--bits", 16, "--max-size", "20x30", samples=samples(8, 8, 6, 3))
        self.assertEqual(imported.graph["meta"]["axes"]["x"], ["N", "H", "W", "C"])
        self.assertGreater(self.quality(model, imported, x=noise(2, 20, 30, 3)), 55)

    def test_flattening_ties_the_graph_to_its_sides(self):
        model = classifier(pooled=False)
        imported = Import(model, "--bits", 16, samples=samples(8, 8, 6, 3))
        self.assertGreater(self.quality(model, imported, x=noise(1, 8, 6, 3)), 55)
        self.assertIn("runs only at 8x6", imported.report)
        for sides in (7, 6), (9, 6):
            self.assertEqual(imported.decode([noise(3, *sides)]).returncode, 3)

    def test_several_inputs_and_whole_numbers(self):
        net = Net()
        z, r = net.input("z", [1, 2, "h", "w"]), net.input("r", [1, 2, "hh", "ww"])
        model = net.model(net.Add(r, net.ConvTranspose(z, weights(2, 2, 2, 2), strides=[2, 2])))
        feeds = {"z": np.rint(noise(1, 2, 4, 4, scale=5)), "r": noise(1, 2, 8, 8)}
        imported = Import(model, "--bits", 16, samples=[feeds])
        self.assertEqual(imported.graph["meta"]["io"]["z"], {"scale": 1, "zero": 0})
        self.assertGreater(self.quality(model, imported, **feeds), 70)

    def test_pictures_calibrate_as_they_are_run(self):
        model = one_convolution(weights(1, 1, 3, 3))
        imported = Import(model, "--calibrate", png(random.integers(0, 256, (3, 9, 12)), 255))
        self.assertEqual(imported.graph["meta"]["io"]["x"]["scale"], 1 / 255)
        x = (random.integers(0, 256, (1, 1, 5, 5)) / 255).astype(np.float32)
        self.assertGreater(self.quality(model, imported, x=x), 35)

    def test_deep_pictures_keep_their_depth(self):
        picture = png(random.integers(0, 2**16, (3, 9, 12)), 2**16 - 1)
        x = random.integers(2**14, 3 * 2**14, (1, 1, 5, 5))
        for dtype, feed in (np.uint16, x), (np.float32, x / 2**16):
            net = Net()
            y = net.Cast(net.input("x", [1, 1, 8, 8], dtype), to=1)
            model = net.model(net.Conv(y, np.float32([[[[0.3]]]])))
            imported = Import(model, "--calibrate", picture, "--bits", 16)
            self.assertGreater(snr(0.3 * feed, imported(x=feed.astype(dtype))[0]), 70)

    def test_a_max_size_below_the_models_own(self):
        for dtype, flags in (np.int8, []), (np.float32, ["--calibrate", RED]):
            net = Net()
            x = net.Cast(net.input("x", [1, 3, 32, 32], dtype), to=1)
            model = net.model(net.GlobalMaxPool(x))
            imported = Import(model, "--max-size", "8x40", *flags)
            x = random.integers(0, 2, (1, 3, 8, 40)).astype(dtype)
            np.testing.assert_allclose(imported(x=x)[0].ravel(), [1] * 3)
            self.assertIn("too_large", imported.decode([np.zeros((3, 9, 1), np.int8)]).stderr)

    def test_jpeg(self):
        """The file is pure red. An output's step follows what calibration saw of it."""
        steps = []
        for channel in np.eye(3, dtype=np.float32):
            net = Net()
            y = net.Conv(net.input("x", [1, 3, 8, 8]), channel.reshape(1, 3, 1, 1) + 0.01)
            imported = Import(net.model(y), "--calibrate", RED, "--bits", 16)
            steps.append(imported.graph["meta"]["io"][y]["scale"])
        self.assertGreater(steps[0], 20 * max(steps[1:]))

    def test_progress_is_drawn_on_a_terminal(self):
        Import(one_convolution(weights(2, 2, 3, 3)), samples=samples(1, 2, 8, 8))
        flags = "--calibrate", SCRATCH / "model-samples", "-o", SCRATCH / "model.wai"
        ours, theirs = os.openpty()
        command = ["waiops", "import", SCRATCH / "model.onnx", *flags]
        subprocess.run(command, stderr=theirs, stdout=subprocess.DEVNULL, check=True)
        os.close(theirs)  # or the read would wait for ever, had nothing been drawn
        self.assertRegex(os.read(ours, 4096).decode(), r"calibrating \[#+\.+\] \d+%")

    def test_8k(self):
        imported = Import(one_convolution(weights(1, 1, 3, 3)), samples=samples(1, 1, 8, 8))
        self.assertGreaterEqual(imported.graph["max_elems"], 64 * 4320 * 7680)
        pooled = Import(classifier(True), "--max-size", "4320x7680", samples=samples(8, 8, 6, 3))
        self.assertEqual(pooled.graph["inputs"][0]["max_w"], 7680)

    def test_half_precision_weights_in_another_file(self):
        filters = weights(4, 4, 3, 3).astype(np.float16)
        path, data = SCRATCH / "external.onnx", SCRATCH / "weights.bin"
        data.unlink(missing_ok=True)
        outside = {"save_as_external_data": True, "location": data.name, "size_threshold": 0}
        onnx.save(one_convolution(filters), str(path), **outside)
        imported = Import(path, "--bits", 16, samples=samples(1, 4, 8, 8))
        self.assertGreater(
            self.quality(one_convolution(filters), imported, x=noise(1, 4, 8, 8)), 65
        )
        data.write_bytes(b"short")
        self.assertIn("is cut short", Import(path, samples=samples(1, 4, 8, 8)).errors)
        data.unlink()
        data.symlink_to(Path(__file__).resolve())
        self.assertIn("within the model's", Import(path, samples=samples(1, 4, 8, 8)).errors)

    def test_transposed_auto_pad(self):
        x, taps = np.float32([[[[1, 2]]]]), np.float32([[[[1, 10, 100]]]])
        for mode, expected in ("SAME_UPPER", [1, 10, 102, 20]), ("SAME_LOWER", [10, 102, 20, 200]):
            net = Net()
            y = net.ConvTranspose(net.input("x", x.shape), taps, strides=[1, 2], auto_pad=mode)
            self.assertEqual(
                Import(net.model(y), samples=[{"x": x}])(x=x)[0].ravel().tolist(), expected
            )


class Refusals(unittest.TestCase):
    def fails(self, imported, status, *texts):
        self.assertEqual(imported.status, status, imported.errors)
        self.assertFalse(imported.path.exists())
        for text in texts:
            self.assertIn(text, imported.errors)

    def test_every_node_at_once(self):
        net = Net()
        y = net.Det(net.Relu(net.input("x", [1, 2, 4, 4])), name="first")
        y = net.Resize(y, "", np.float32([1, 1, 2, 2]), mode="area", name="second")
        y = net.Relu(y, name="third", novelty=1)
        net.LSTM(y, name="unused")
        self.fails(
            Import(net.model(y)),
            3,
            "3 nodes cannot be imported",
            "'first' (Det): this operator is not supported",
            "'second' (Resize): mode area is not supported",
            "'third' (Relu): its attribute novelty is not supported",
        )

    def test_later_faults_are_not_hidden(self):
        net = Net()
        x = net.input("x", ["n", 2, 4, 4])
        products = net.model(net.MatMul(net.MatMul(x, x, name="a"), x, name="b"))
        self.fails(Import(products), 3, "'a' (MatMul)", "'b' (MatMul)")
        quotients = net.model(net.Div(net.Div(net.Relu(x), x, name="c"), x, name="d"))
        self.fails(Import(quotients, samples=samples(1, 2, 4, 4)), 3, "'c' (Div)", "'d' (Div)")
        self.fails(Import(net.model(net.Softmax(x, axis=0))), 3, "over the batch")

    def test_a_graph_far_from_its_model(self):
        net = Net()
        y = net.Sin(net.Mul(net.input("x", [1, 2, 8, 8]), np.float32(1e6)))
        self.fails(Import(net.model(y), samples=samples(1, 2, 8, 8)), 1, "far from the model")

    def test_bad_arguments_and_files(self):
        model, good = one_convolution(weights(2, 2, 3, 3)), samples(1, 2, 8, 8)
        self.fails(Import(model), 2, "--calibrate")
        self.fails(Import(model, "--bits", "8:17", samples=good), 2, "--bits")
        self.fails(Import(model, "--bits", 8, "--target-snr", 9, samples=good), 2, "--target-snr")
        self.fails(Import(model, "--max-size", "4x4", samples=good), 2, "past --max-size")
        self.fails(Import(model, samples=samples(1, 3, 8, 8)), 2, "0.npy", "(1, 3, 8, 8)")
        self.fails(Import(model, samples=[{"x": good[0]["x"] * np.nan}]), 3, "not a number")
        self.fails(Import(model, "--report", SCRATCH / "no" / "r.html", samples=good), 2, "r.html")
        self.fails(Import(model, "--report", SCRATCH / "model.wai", samples=good), 2, "different")
        (SCRATCH / "cut.jpg").write_bytes(b"\xff\xd8\xff")
        self.fails(Import(model, "--calibrate", SCRATCH / "cut.jpg"), 2, "cut.jpg", "JPEG")
        damaged = SCRATCH / "damaged.onnx"
        damaged.write_bytes(model.SerializeToString()[:100])
        self.fails(Import(damaged), 3, "not an ONNX model")


main()
