# RUN: %pytest %s
# REQUIRES: full, native, torch
"""PyTorch's modules and tensors, in the process that runs the models."""

import pytest
import torch
from torch import nn

import waiops

# PyTorch's exporter warns of its own affairs, and a new input may pass the calibrated range.
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def seeded(rng):
    torch.manual_seed(int(rng.integers(2**31)))


def snr(got, wanted):
    error = torch.from_numpy(got).reshape(wanted.shape) - wanted
    return 10 * torch.log10(wanted.square().sum() / error.square().sum()).item()


def test_a_module_runs_at_other_sides_and_keeps_its_mode():
    module = nn.Sequential(
        nn.Conv2d(3, 16, 3, padding=1),
        nn.BatchNorm2d(16),
        nn.Dropout(),
        nn.LeakyReLU(0.1),
        nn.ConvTranspose2d(16, 12, 4, stride=2, padding=1),
        nn.PixelShuffle(2),
    )
    module[1].running_mean.uniform_(-0.2, 0.2)
    module[2].eval()
    graph = waiops.from_torch(module, torch.rand(4, 3, 16, 16), output_names=["picture"])
    assert [part.training for part in module] == [True, True, False, True, True, True]

    model, x = waiops.load(graph, "cpu"), torch.rand(2, 3, 11, 21, requires_grad=True)
    assert (model.inputs[0].name, model.outputs[0].name) == ("input", "picture")
    assert snr(model(x, real=True), module.eval()(x)) > 35
    assert waiops.digest(model(x[0])) == waiops.digest(waiops.load(graph, "interp")(x[0]))


def test_several_inputs_and_outputs():
    class Blend(nn.Module):
        def __init__(self):
            super().__init__()
            self.mix, self.head = nn.Conv2d(2, 4, 1), nn.Linear(4, 3)

        def forward(self, frame, reference, gain=2.0):
            mixed = self.mix(frame - reference) * gain
            return torch.sigmoid(mixed), self.head(mixed.mean((2, 3)))

    module = Blend()
    samples = [(torch.rand(2, 2, 8, 8), torch.rand(2, 2, 8, 8)) for _ in range(4)]
    model = waiops.load(waiops.from_torch(module, samples, bits=16), "cpu")
    frame, reference = samples[0]
    got = model(reference=reference, frame=frame, real=True)
    assert all(snr(*pair) > 50 for pair in zip(got, module(frame, reference), strict=True))


def test_failures(fails):
    class Totals(nn.Module):
        def forward(self, x):
            return x.cumsum(3)

    with fails(waiops.Refusal, "unsupported", "Totals", "CumSum"):
        waiops.from_torch(Totals(), torch.rand(1, 1, 4, 4))
    x = torch.rand(1, 1, 4, 4)
    for module, samples in (Totals(), []), (Totals(), [(x, x)]), (torch.relu, x):
        with fails(waiops.UsageError, "usage"):
            waiops.from_torch(module, samples)


def test_tensors(fails):
    g = waiops.Builder()
    g.output(abs(g.input("x", 2, -100, 100, scale=0.5)))
    model = waiops.load(g.build(), "cpu")
    x = torch.randint(-100, 101, (5, 7, 2)).permute(2, 0, 1)
    wanted = x.abs().tolist()
    reals = [(x / 2).to(kind) for kind in (torch.bfloat16, torch.float16, torch.float64)]
    for tensor in x, x.to(torch.int8), *reals:
        assert model(tensor).tolist() == wanted
    out = torch.empty(2, 5, 7, dtype=torch.int16)
    assert torch.from_dlpack(model(x, out=out)).data_ptr() == out.data_ptr()
    assert out.tolist() == wanted
    with fails(waiops.UsageError, "usage", match="CPU"):
        model(x.to("meta"))
