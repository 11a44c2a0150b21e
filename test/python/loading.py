# RUN: %pytest %s
# REQUIRES: native
"""Sources, devices, the compiler and its absence, certificates, and the package's own shape."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import waiops
from waiops import CompilerNotFound, DeviceError, FileError, Refusal, UsageError

ROW = np.array([[0, 4, 8, 255]])


def blurs(model):
    return model(ROW)[0].tolist() == [[[4, 69]]]


def test_sources(graphs, tmp_path):
    path = graphs / "blur.json"
    graph = waiops.Graph.read(path)
    graph.save(tmp_path / "packed.wai")
    waiops.Graph.read(tmp_path / "packed.wai").save(tmp_path / "text.json")
    assert (tmp_path / "packed.wai").read_bytes()[4:8] == bytes(4)
    assert json.loads((tmp_path / "text.json").read_text())["outputs"] == ["y", "sum"]
    bundle = waiops.load(graph, "cpu").bundle
    bundle.save(tmp_path / "blur.waib")
    files = [tmp_path / name for name in ("packed.wai", "text.json", "blur.waib")]
    for source in [str(path), json.loads(path.read_text()), bytes(graph), bytes(bundle), *files]:
        assert blurs(waiops.load(source, "cpu"))


def test_bad_sources(graphs, tmp_path, fails):
    with fails(FileError, "file", match="absent.wai"):
        waiops.load(tmp_path / "absent.wai")
    with fails(Refusal, "malformed", "load:1"):
        waiops.load(b"{")
    with fails(Refusal, "unsupported", "load:2"):
        waiops.load({"format": "waiops/9"})
    with fails(UsageError, "usage"):
        waiops.load(3)
    bundle = waiops.load(graphs / "blur.json", "cpu").bundle
    (tmp_path / "cut.waib").write_bytes(bytes(bundle)[:-1])
    with fails(FileError, "file", match="cut.waib"):
        waiops.load(tmp_path / "cut.waib")
    with fails(FileError, "file"):
        bundle.save(tmp_path / "absent" / "blur.waib")
    assert os.listdir(tmp_path) == ["cut.waib"]


def test_bad_options(graphs, fails):
    for options in [{"device": "cuda"}, {"threads": 0}, {"mode": "fast"}, {"target": "z80"}]:
        with fails(UsageError, "usage"):
            waiops.load(graphs / "blur.json", **options)
    with fails(DeviceError, "no_device"):
        waiops.load(graphs / "blur.json", "vulkan:99")


def test_a_cap_on_memory(root, fails):
    model = waiops.load(root / "examples" / "ink" / "ink.json", "cpu", memory=1)
    with fails(DeviceError, "device_limit"):
        model(np.zeros((3, 64, 64), np.uint8))


def test_devices_and_targets(graphs, need):
    need("lavapipe")
    cpu, lavapipe = waiops.devices()
    assert (cpu.device, lavapipe.device, lavapipe.kind) == ("cpu", "vulkan:0", "software")
    model = waiops.load(graphs / "blur.json", target="vulkan-base")
    assert (model.device, model.variant) == ("vulkan:0", "vulkan-base") and blurs(model)
    assert model.certificate().target == "vulkan-base"


def test_a_bundle_needs_no_compiler(graphs, need, hide_compiler, fails):
    need("lavapipe")
    both = waiops.compile(graphs / "blur.json", waiops.devices()[0].best_target)
    vulkan_only = waiops.compile(both, "vulkan-base")
    assert both.graph_hash == vulkan_only.graph_hash
    assert blurs(waiops.load(vulkan_only, "cpu"))  # It is compiled again, from the graph inside.

    hide_compiler()
    assert blurs(waiops.load(both, "cpu")) and blurs(waiops.load(both, "vulkan"))
    assert waiops.load(vulkan_only).device == "vulkan:0"
    with fails(DeviceError, "no_device", match="no `waiops` program"):
        waiops.load(vulkan_only, "cpu")
    with fails(CompilerNotFound, "no_compiler", match="WAIOPS_PROGRAM"):
        waiops.load(graphs / "blur.json")


def test_the_cache_is_shared_with_the_program(graphs, tmp_path, monkeypatch):
    monkeypatch.setenv("WAIOPS_CACHE_DIR", str(tmp_path))
    waiops.load(graphs / "blur.json", "cpu")
    command = ["waiops", "run", graphs / "blur.json", "-i", graphs / "row.json", "--device=cpu"]
    assert "cache hit" in subprocess.run([*command, "-v"], capture_output=True, text=True).stderr
    assert blurs(waiops.load(graphs / "blur.json", "cpu"))
    assert len(list(tmp_path.glob("*.waib-cache"))) == 1


def test_a_compiler_that_crashes(graphs, tmp_path, monkeypatch, fails):
    program = tmp_path / "waiops"
    program.write_text("#!/bin/sh\necho 'no libMLIR' >&2\nexit 127\n")
    program.chmod(0o755)
    monkeypatch.setenv("WAIOPS_PROGRAM", str(program))
    with fails(waiops.Error, "internal", match="status 127: no libMLIR"):
        waiops.load(graphs / "blur.json")


def test_certificate(graphs, fails):
    found = waiops.certificate(graphs / "blur.json")
    assert found.profile == "acc32"
    assert [(op.op, op.out, op.lo, op.hi) for op in found.ops] == [
        ("conv", ("sum",), 0, 1020),
        ("rescale", ("y",), 0, 255),
    ]
    assert found.outputs[1] == waiops.OutputBound("sum", 1, 0, 1020)

    g = waiops.Builder()
    x = g.input("x", 1, 0, 2**31 - 1)
    g.output(x * x)
    wide = g.build().certificate()
    assert (wide.profile, wide.ops[0].hi) == ("acc64", (2**31 - 1) ** 2)
    with fails(Refusal, "overflow", "load:8"):
        g.build().certificate(mode="acc32")


def test_no_llvm_enters_the_process(graphs):
    script = f"""import waiops
waiops.load({str(graphs / "blur.json")!r}, "cpu").certificate()
print(open("/proc/self/maps").read())"""
    mapped = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "_runtime" in mapped and "LLVM" not in mapped and "MLIR" not in mapped
    command = ["llvm-nm", "--dynamic", "--defined-only", "-jC", waiops._runtime.__file__]
    exported = subprocess.check_output(command, text=True).splitlines()
    assert "PyInit__runtime" in exported
    assert not [name for name in exported if name.startswith(("waiops_", "boost", "SHA", "XXH"))]


def test_the_stub_describes_the_extension():
    def compare(body, thing):
        declared = {getattr(node, "target", node) for node in body}
        declared = {getattr(node, "name", getattr(node, "id", "_")) for node in declared}
        assert {n for n in declared if n[0] != "_"} == {n for n in dir(thing) if n[0] != "_"}
        for node in body:
            if isinstance(node, ast.ClassDef):
                compare(node.body, getattr(thing, node.name))

    stub = Path(waiops.__file__).with_name("_runtime.pyi")
    compare(ast.parse(stub.read_text()).body, waiops._runtime)


@pytest.mark.parametrize("name", waiops.__all__)
def test_every_public_name_is_documented(name, root):
    assert name in (root / "docs" / "python.md").read_text()
