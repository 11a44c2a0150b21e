# REQUIRES: full, pytorch, shared
# RUN: %torch %s %t
"""Models as PyTorch exports them, against PyTorch. It prints what it measures."""

import unittest
import warnings

import exported
import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from importing import SCRATCH, SEED, Import, main, snr
from onnxruntime import quantization
from pictures import SEEN, UNSEEN, picture
from safetensors.torch import load_file

warnings.simplefilter("ignore")
torch.set_grad_enabled(False)
torch.set_num_threads(1)


def export(net, x, **how):
    path = SCRATCH / "exported.onnx"
    torch.onnx.export(net, (x,), str(path), input_names=["x"], verbose=False, **how)
    return path


def crops(names):
    """Four normalised crops of each picture, as ImageNet's classifiers take them."""
    mean, deviation = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    for x in map(picture, names):
        for side, end in (300, 0), (300, 1), (224, 0), (224, 1):
            top, left = (end * (length - side) for length in x.shape[1:])
            crop = (x[None, :, top : top + side, left : left + side] / 255 - mean) / deviation
            yield torch.nn.functional.interpolate(
                torch.tensor(crop).float(), 224, mode="bilinear"
            ).numpy()


class Feed(quantization.CalibrationDataReader):
    def __init__(self, samples):
        self.samples = iter(samples)

    def get_next(self):
        return next(self.samples, None)


class Exports(unittest.TestCase):
    def check(self, make, opsets, other_sides=None):
        torch.manual_seed(SEED)
        net, xs = make().eval(), torch.rand(8, 1, 3, 32, 32)
        unseen = torch.rand(1, 3, *(other_sides or (32, 32)))
        ways = [{"dynamo": False, "opset_version": opset} for opset in opsets]
        ways[-1] |= {"do_constant_folding": False}
        if other_sides:
            ways[1] |= {"dynamic_axes": {"x": {0: "n", 2: "h", 3: "w"}}}
        for how in [*ways, {"dynamo": True}]:
            with self.subTest(how):
                path, samples = export(net, xs[0], **how), [{"x": x} for x in xs.numpy()]
                qualities = [
                    snr(net(unseen).numpy(), imported(x=unseen.numpy())[0])
                    for imported in (Import(path, "--bits", b, samples=samples) for b in (8, 16))
                ]
                print(make.__name__, how, "{:.1f} dB at 8 bits, {:.1f} at 16".format(*qualities))
                self.assertGreater(qualities[0], 25)
                self.assertGreater(qualities[1], 55)

    def test_codec(self):
        self.check(exported.codec, (9, 13, 17), (44, 20))

    def test_super_resolution(self):
        self.check(exported.super_resolution, (11, 14, 20), (23, 31))

    def test_anchored(self):
        self.check(exported.anchored, (9, 12, 18), (44, 20))

    def test_unet(self):
        self.check(exported.unet, (11, 16, 19))

    def test_classifier(self):
        self.check(exported.classifier, (10, 13, 20))

    def test_resnet18_beats_onnx_runtime(self):
        net = exported.ResNet18().eval()
        net.load_state_dict(
            load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
        )
        samples, unseen = [{"x": x} for x in crops(SEEN)], list(crops(UNSEEN))
        path = export(net, torch.tensor(unseen[0]), dynamo=False, opset_version=17)
        expected = net(torch.tensor(np.concatenate(unseen))).numpy()
        imported = Import(path, "--bits", 8, samples=samples)
        ours = snr(expected, imported(device="cpu", x=np.concatenate(unseen))[0])

        peer, options = SCRATCH / "peer.onnx", onnxruntime.SessionOptions()
        options.add_session_config_entry("session.x64quantprecision", "1")
        options.intra_op_num_threads = 1
        quantization.quantize_static(path, peer, Feed(samples), per_channel=True)
        session = onnxruntime.InferenceSession(peer, options)
        theirs = snr(expected, np.concatenate([session.run(None, {"x": x})[0] for x in unseen]))
        print(f"ResNet-18's logits: {ours:.1f} dB, and ONNX Runtime's {theirs:.1f} dB")
        self.assertGreater(ours, theirs)
        # What ONNX Runtime made imports too, and means nearly what it means there.
        again = Import(peer)(device="cpu", x=unseen[0])[0]
        self.assertGreater(snr(session.run(None, {"x": unseen[0]})[0], again), theirs)


main()
