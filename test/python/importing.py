# RUN: %python %S/Inputs/onnx_models.py %t
# RUN: env MODELS=%t %pytest %s
# REQUIRES: native
"""Importing and quantising. test/import holds the importer itself to its peers."""

import os
import subprocess
from pathlib import Path

import numpy as np

import waiops

MODELS = Path(os.environ["MODELS"])


def mix(x):
    return np.einsum("oi,nihw->nohw", np.load(MODELS / "weights.npy")[:, :, 0, 0], x)


def snr(got, wanted):
    return 10 * np.log10(np.sum(wanted**2) / np.sum((got - wanted) ** 2))


def test_arrays_calibrate_as_files_do(rng, tmp_path):
    samples = rng.uniform(-1, 1, (4, 1, 3, 16, 16)).astype(np.float32)
    (tmp_path / "samples").mkdir()
    for number, sample in enumerate(samples):
        np.save(tmp_path / "samples" / f"{number}.npy", sample)
    command = [
        "waiops",
        "import",
        MODELS / "model.onnx",
        "--calibrate",
        "samples",
        "--bits",
        "8:12",
    ]
    report = subprocess.check_output([*command, "-o", "m.wai"], cwd=tmp_path, text=True)
    for given in iter(samples), tmp_path / "samples":
        graph = waiops.import_model(MODELS / "model.onnx", given, bits=(8, 12))
        assert (bytes(graph), graph.report) == ((tmp_path / "m.wai").read_bytes(), report)


def test_options(rng, tmp_path):
    batch, x = rng.uniform(-1, 1, (8, 3, 16, 16)), rng.uniform(-0.8, 0.8, (2, 3, 5, 7))

    def quality(**options):
        model = waiops.load(waiops.import_model(MODELS / "model.onnx", batch, **options), "cpu")
        return snr(model(x, real=True), mix(x).clip(0))

    assert 20 < quality(bits=6) < 45 < 60 < quality(target_snr=65)
    page = tmp_path / "report.html"
    graph = waiops.import_model(MODELS / "model.onnx", batch, max_size=(20, 30), report=page)
    assert waiops.load(graph, "cpu").inputs[0].max_size == (20, 30)
    assert "<table" in page.read_text()


def test_several_inputs(rng):
    samples = [dict(zip(["x", "file"], rng.uniform(-1, 1, (2, 4, 3, 16, 16)), strict=True))]
    model = waiops.load(waiops.import_model(MODELS / "two.onnx", samples, bits=16), "cpu")
    assert snr(model(**samples[0], real=True), mix(samples[0]["x"] - samples[0]["file"])) > 60


def test_failures(fails, tmp_path):
    batch = np.ones((1, 3, 16, 16))
    with fails(waiops.Refusal, "unsupported", str(MODELS / "odd.onnx"), "'determinant'"):
        waiops.import_model(MODELS / "odd.onnx", batch)
    with fails(waiops.FileError, "file", match="absent.onnx"):
        waiops.import_model(tmp_path / "absent.onnx", batch)
    for samples, bits in (None, 8), ([], 8), (batch, 17), (["words"], 8):
        with fails(waiops.UsageError, "usage"):
            waiops.import_model(MODELS / "model.onnx", samples, bits=bits)
    with fails(waiops.UsageError, "usage", match="import_model"):
        waiops.load(MODELS / "model.onnx")


def test_a_graph_far_from_its_model(rng, fails):
    with fails(waiops.AccuracyError, "inaccurate", match="far from the model"):
        waiops.import_model(MODELS / "model.onnx", rng.standard_cauchy((4, 3, 16, 16)), bits=2)
