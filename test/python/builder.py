# RUN: %pytest %s
"""The builder writes each operator as the specification spells it."""

import json
import re

import numpy as np
import pytest

import waiops
from waiops import Refusal, UsageError


def every_operator():
    """test/dialect/graph/Inputs/every-operator.json, less its names and its meta."""
    g = waiops.Builder(max_elems=100000)
    x = g.input("x", 4, -8, 7, max_size=4)
    s = g.state("s", 4, -9, 9, like=x, ratio=(2, 2), init=1, max_size=(4, 4))
    q = g.scalar("q", 0, 1)
    weights = np.reshape([1, -2, 3, 4], (2, 2, 1, 1))
    window = {"stride": (1, 2), "dilation": (2, 1), "pad": (0, 1, 0, 0)}
    conv = g.conv(x, weights, [300, -70000], groups=2, **window)
    g.conv_transpose(conv, [[[[1, 2]]], [[[3, 5000000000]]]], stride=2, output_pad=(1, 0))
    constant = g.constant(np.arange(1, 9).reshape(2, 1, 1, 4), row=q)
    g.fully_connected(g.pixel_shuffle(x, 2), constant, channels=4, transpose_weights=True)
    g.apply(g.gram(x, s, groups=2), x, groups=2)
    total, _, square = x + s, x - s, x * x
    g.min(x, s)
    g.max(x, s)
    clamp = g.clamp(total, 1, 9)
    g.carry(s, clamp)
    g.div(x, clamp, round="half_even")
    abs(x)
    g.isqrt(square)
    g.rescale(x, mul=[1, 2, 3, 4], add=-(2**53) - 1, shift=40, round="double")
    g.leaky(x, mul=3, shift=3, round="trunc")
    g.bucketize(x, [-(2**63), 0, 0])
    g.table(x, [0, 10, -5], origin=-8, frac=3)
    g.l2norm(x, bits=7, round="floor")
    g.softmax(x, [255, 94, 35], bits=8, shift=2)
    mean = g.mean(x, round="half_away")
    flow = g.take(g.concat(x, g.reduce(x, "argmax", "channels"), x), [4, 0])
    g.expand(mean, x)
    g.max_pool(x, 2, stride=2, pad=(1, 0, 0, 0))
    padded = g.pad(x, (1, 0, 0, 1), mode="reflect", value=3)
    g.pad_same(x, (3, 2), stride=(2, 1), lower=True, value=-20)
    g.pad_rep(x, 3)
    g.crop(x, y=q, x=0, h=1, w=2)
    g.crop_to(padded, x)
    g.pixel_unshuffle(x, 2)
    g.subpos_merge(*reversed(g.subpos_split(x)))
    for node in g.warp(x, flow, frac=2), x, x:
        g.output(node)
    return g.build()


def canonical(graph, path):
    """As the loader writes it, with tensors numbered in order."""
    waiops.Graph.read(graph).save(path.with_suffix(".wai"))
    waiops.Graph.read(path.with_suffix(".wai")).save(path)
    document = json.loads(path.read_text())
    names = [i["name"] for i in document["inputs"]] + sum((o["out"] for o in document["ops"]), [])
    for op in document["ops"]:
        op["in"], op["out"] = ([names.index(name) for name in op[key]] for key in ("in", "out"))
    state = document["inputs"][1]["state"]
    state["next"] = names.index(state["next"])
    return document | {"outputs": [names.index(name) for name in document["outputs"]], "meta": 0}


def test_every_operator(root, tmp_path):
    every_operator().save(tmp_path / "built.wai")
    built = canonical(tmp_path / "built.wai", tmp_path / "a.json")
    written = root / "test" / "dialect" / "graph" / "Inputs" / "every-operator.json"
    assert built == canonical(written, tmp_path / "b.json")

    records = (root / "docs" / "operators.md").read_text()
    structure = {"graph", "output"}
    operators = set(re.findall(r"^## `waiops\.(\w+)`", records, re.M)) - structure
    assert operators == {op["op"] for op in built["ops"]}
    assert all(hasattr(waiops.Builder, name) for name in operators)


def test_weights_are_copied_and_laid_out_as_the_specification_says(rng):
    weights, bias = rng.integers(-300, 300, (4, 2, 3, 2)), rng.integers(-9, 9, 4)
    x = rng.integers(0, 256, (2, 5, 6))
    padded = np.pad(x, [(0, 0), (1, 1), (2, 2)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 2), (1, 2))
    wanted = np.einsum("irsuv,oiuv->ors", windows, weights) + bias[:, None, None]

    g = waiops.Builder()
    g.output(g.conv(g.input("x", 2, 0, 255), np.asfortranarray(weights), bias, pad=(1, 2)))
    bias[:] = 0
    np.testing.assert_array_equal(waiops.load(g.build(), "interp")(x), wanted)


def test_names_never_collide_and_stay_text():
    g = waiops.Builder(meta={"io": {"other": 1}, "gain": np.float32(0.5)})
    x = g.input("abs0", 1, np.int8(-5), 5, scale=0.25)
    g.output(abs(x))
    g.output((x + x).named('naïve "name"'))
    bundle = waiops.compile(g.build(), "vulkan-base")
    assert [output.name for output in bundle.outputs] == ["abs0'", 'naïve "name"']
    assert bundle.meta == {"io": {"other": 1, "abs0": {"scale": 0.25, "zero": 0}}, "gain": 0.5}


@pytest.mark.parametrize(
    "make, code, site",
    [
        (lambda g, x: g.conv(x, np.ones((1, 2, 1, 1), int)), "model_mismatch", "load:6"),
        (lambda g, x: g.conv(x, [[[[-1, 2**63]]]]), "field_range", "load:4"),
        (lambda g, x: g.rescale(x, shift=63), "field_range", "load:4"),
        (lambda g, x: g.clamp(x, lo=0.5), "malformed", "load:3"),
        (lambda g, x: g.div(x, x), "unproven", "load:8"),
    ],
)
def test_the_loader_judges(make, code, site, fails):
    g = waiops.Builder()
    g.output(make(g, g.input("x", 1, 0, 9)))
    with fails(Refusal, code, site):
        g.build().certificate()


@pytest.mark.parametrize(
    "misuse",
    [
        lambda g, x: g.conv(x, np.ones((1, 1, 3, 3))),
        lambda g, x: g.conv(x, np.ones((3, 3), int)),
        lambda g, x: g.rescale(x, mul=[0.5]),
        lambda g, x: g.pad(x, (1, 2, 3)),
        lambda g, x: x + 1,
        lambda g, x: x + waiops.Builder().input("x", 1, 0, 9),
        lambda g, x: g.carry(x, x),
        lambda g, x: g.output(x, "y"),
        lambda g, x: g.output(x, scale=-1),
        lambda g, x: (g.state("s", 1, 0, 9, like=x), g.build()),
    ],
)
def test_misuse(misuse, fails):
    g = waiops.Builder()
    x = g.input("x", 1, 0, 9)
    with fails(UsageError, "usage"):
        misuse(g, x)
