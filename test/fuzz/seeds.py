"""Each fuzz target's seeds and dictionary, made from the corpus, the tools and the sources."""

import contextlib
import io
import itertools
import json
import re
import struct
import subprocess
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx_seeds

from generate import spelling

ROOT = Path(__file__).resolve().parents[2]
CHECKSUM = bytes(8)  # the targets put it right


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def compact(value):
    return spelling.text(value).encode()


def configs(_scratch):
    entries = [
        {"mode": "EXACT", "data_type": name, "shape": [2, 3]}
        for name in ("BOOL", "INT4", "INT8", "INT16", "INT32", "INT48")
    ]
    sections = {
        "EXACT": {},
        "ROUND": {},
        "FP_SPECIAL": {},
        "ULP": {"ulp_info": {"ulp": 2, "ulp_lower": 0.5}},
        "REDUCE_PRODUCT": {"reduce_product_info": {"n": 5}},
        "DOT_PRODUCT": {"dot_product_info": {"s": 3, "ks": 9, "abs_bound": 20}},
    }
    for mode, section in sections.items():
        entries += [{"mode": mode, "data_type": t, **section} for t in ("FP16", "BF16", "FP32")]
    for entry in entries:
        yield compact({"version": "0.1", "tensors": {"u": entries[0], "t": entry}})

    shape = {"rows": 16, "columns": 16, "depth": 32}
    gpu = {"name": "g", "int64": True, "int8": True, "matrix": shape, "subgroup_size": 32}
    cpu = {"name": "c", "backend": "cpu", "instructions": "avx2", "shared_bytes": 16384}
    yield from map(compact, (gpu, cpu, {"devices": [{"target": gpu}]}))
    tiles = json.loads((ROOT / "lowering/plan/ShippedTiles.json").read_text())
    yield compact(tiles | {"tiles": tiles["tiles"][:2]})
    yield b"conv " + compact(tiles["tiles"][0])


def streams(_scratch):
    for path in sorted((ROOT / "test/codec/Inputs/h100").glob("*.bin")):
        stream = path.read_bytes()
        yield stream
        yield stream[:7] + struct.pack("<2i", 17, 3) + stream[15:80]  # a smaller picture
    table = struct.pack("<hH4H", -1, 3, 1000, 60000, 4535, 1)
    yield b"WAIT" + struct.pack("<4H", 1, 2, 2, 1) + struct.pack("<4H", 1, 0, 9, 1) + 3 * table


def corpus_lines():
    for path in sorted((ROOT / "conformance/corpus").glob("*.jsonl")):
        yield from (line for line in path.read_bytes().splitlines() if len(line) < 100_000)


def corpus_vectors():
    """Those of the corpus that Python can read: some are there to break a parser."""
    for line in corpus_lines():
        with contextlib.suppress(ValueError, RecursionError):
            yield json.loads(line)


def graph_files():
    for vector in corpus_vectors():
        graph = vector["graph"]
        if isinstance(graph, str):
            yield bytes.fromhex(graph)
            continue
        yield compact(graph)
        if vector["load"] == "ok":
            with contextlib.suppress(ValueError):  # constants that are written as strings
                yield spelling.packed(graph)


def mlir_texts():
    """What the printer writes, and the cases of the dialect's tests."""
    for graph in "examples/ink/ink.json", "test/dialect/graph/Inputs/every-operator.json":
        yield run("waiops-translate", ROOT / graph, "--import-graph")
    for path in sorted((ROOT / "test/dialect/ir").glob("*.mlir")):
        yield from path.read_bytes().split(b"// -----")
    yield b'#a = [dense<[[1], [-2]]> : tensor<2x1xi8>, @s::@t]\n#b = [#a, #a] "a.b"() ({^c: %d#1})'


def text_graphs(_scratch):
    yield from (file for file in graph_files() if file[4:8] != bytes(4))
    yield from mlir_texts()


def packed_graphs(_scratch):
    return (file for file in graph_files() if file[4:8] == bytes(4))


def without_code(bundle, scratch):
    """Kernels and weights are most of a bundle, and changing them tests nothing."""
    schema = ROOT / "runtime/core/Bundle.fbs"
    flatc = "flatc", "--no-warnings", "--strict-json", "-o", scratch
    run(*flatc, "--json", schema, "--", bundle)
    contents = json.loads((scratch / "bundle.json").read_text()) | {"source": [0]}
    for condition in contents["signature"]["shapes"].get("conditions", []):
        condition["message"] = "{0} {1}"
    for variant in contents["variants"]:
        variant |= {key: [0] for key in ("constants", "machine_code") if variant.get(key)}
        for kernel in variant["kernels"]:
            kernel |= {"code": kernel.get("code", [])[:5], "entry": 0}
    (scratch / "bare.json").write_text(json.dumps(contents))
    run(*flatc, "--binary", "--force-defaults", schema, scratch / "bare.json")
    return (scratch / "bare.waib").read_bytes() + CHECKSUM


def layers(with_state):
    """It keeps a tensor between two kernels, and so runs in bands when memory is short."""
    x = {"name": "x", "channels": 1, "lo": 0, "hi": 9}
    state = x | {"name": "s", "state": {"next": "y", "like": "x"}}
    fields = {"channels": 1, "kernel": [4, 1], "stride": [2, 1], "pad": [1, 0, 1, 0]}
    fields["weights"] = [1, 2, 3, 4]
    ops = [
        {"op": "conv", "in": ["x"], "out": ["a"], **fields},
        {"op": "conv_transpose", "in": ["a"], "out": ["b"], **fields},
        {"op": "add", "in": ["b", "s" if with_state else "x"], "out": ["c"]},
        {"op": "clamp", "in": ["c"], "out": ["y"], "hi": 9},
    ]
    inputs = [x, state] if with_state else [x]
    return {"format": "waiops/1", "inputs": inputs, "ops": ops, "outputs": ["y"]}


def bundles(scratch):
    graphs = [v["graph"] for v in corpus_vectors() if v["load"] == "ok"]
    graphs = sorted((compact(graph) for graph in graphs if isinstance(graph, dict)), key=len)
    words = "conv", "conv_transpose", "state", "crop", "mean", "pixel_unshuffle", "expand", "warp"
    chosen = [next(graph for graph in graphs if f'"{word}"'.encode() in graph) for word in words]
    chosen += 3 * [compact(layers(state)) for state in (False, True)]
    for graph, target in zip(chosen, itertools.cycle(["vulkan-base", "x86-64", "vulkan-matrix"])):
        (scratch / "graph.json").write_bytes(graph)
        flags = "--emit-bundle", "--no-base", "--target", target
        run("waiops-translate", scratch / "graph.json", *flags, "-o", scratch / "bundle.waib")
        yield without_code(scratch / "bundle.waib", scratch)

    for held in (), (1,), (2, 8), (1, 2, 4, 8):  # the states of BundleFuzzer.cpp
        states = [struct.pack("<3q", 2, 2, 2) + bytes(8 * size) for size in (1, 2, 4, 8)]
        states = [state if (len(state) - 24) // 8 in held else bytes(24) for state in states]
        yield b"WAIS" + struct.pack("<I", 1) + 64 * b"a" + b"".join(states) + CHECKSUM


def vector_files(scratch):
    lines = sorted(corpus_lines(), key=len)
    yield from lines[:400:3]
    yield b"\xef\xbb\xbf" + lines[0] + b"\r\n\r\n" + lines[1] + b"\n"
    decoded = next(line for line in lines if b'"expect":{"outputs"' in line)
    observed = b'"observed":{"refuse":"too_large","site":"op:0"},"expect"'
    yield decoded.replace(b'"expect"', observed).replace(b'"load"', b'"runners":["a"],"load"')

    refused = next(line for line in lines if b'"expect":{"refuse"' in line)
    for chosen in [lines[0]], [decoded], [refused, lines[0]]:
        (scratch / "few.jsonl").write_bytes(b"\n".join(chosen))
        flags = "--emit-bundle", "--no-base", "--target", "x86-64", "--modes", "default"
        run("waiops-translate", scratch / "few.jsonl", *flags, "-o", scratch / "suite")
        yield (scratch / "suite").read_bytes()


def npy_files():
    types = "|u1", "|i1", "|b1", "<i2", ">u2", "<u4", ">i4", "<i8", ">u8", "<f2", ">f4", "<f8"
    shapes = itertools.cycle([(3, 2, 2), (2, 3), (1, 2, 2, 3), (2, 2, 3), (4,)])
    versions = itertools.cycle([(1, 0), (2, 0), (3, 0)])
    for dtype, order in itertools.product(types, "CF"):
        shape, file = next(shapes), io.BytesIO()
        array = np.arange(np.prod(shape)).reshape(shape).astype(dtype, order=order)
        np.lib.format.write_array(file, array, next(versions))
        yield file.getvalue()


def png_files():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + bytes(4)  # the target fills in the CRC

    for colour, depth, interlace in itertools.product((0, 2, 3, 4, 6), (2, 8, 16), (0, 1)):
        header = chunk(b"IHDR", struct.pack(">2I5B", 3, 2, depth, colour, 0, 0, interlace))
        palette = chunk(b"PLTE", bytes(range(12))) + chunk(b"tRNS", b"\xff") if colour == 3 else b""
        pixels = chunk(b"IDAT", zlib.compress(bytes(80), 0))
        yield b"\x89PNG\r\n\x1a\n" + header + palette + pixels + chunk(b"IEND", b"")


def tensor_files(_scratch):
    yield from npy_files()
    yield from png_files()
    for shape in [1, 2, 3], [3, 1, 2], [2, 3, 1]:
        yield compact({"shape": shape, "data": [0, 255, -1, 70000, 2**60, 5]})
    yield b'\xef\xbb\xbf{"data": [1, 2],\r\n "shape": [1, 1, 2]}'

    frames = {"420jpeg": 10, "420p10": 20, "422": 14, "444": 18, "444p10": 36, "mono": 6}
    for chroma, size in frames.items():
        header = f"YUV4MPEG2 W3 H2 F25:1 Ip A1:1 C{chroma} XCOLORRANGE=FULL\n".encode()
        yield header + b"FRAME\n" + bytes(size) + b"FRAME Ip\n" + size * b"\1"

    jpeg = (ROOT / "test/import/Inputs/red.jpg").read_bytes()
    yield jpeg
    for mark, order in (b"II", "<"), (b"MM", ">"):
        exif = b"Exif\0\0" + mark + struct.pack(f"{order}HIHHHIHHI", 42, 8, 1, 274, 3, 1, 6, 0, 0)
        yield jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]


@dataclass
class Target:
    seeds: Callable  # takes a scratch folder, and yields bytes
    most_bytes: int
    sources: tuple = ()  # whose string literals are the dictionary


def dictionary(target):
    files = [path for pattern in target.sources for path in ROOT.glob(pattern)]
    words = {w for path in files for w in re.findall(r'"([\w<>|=/-]{2,24})"', path.read_text())}
    entries = [form.format(word) for word in sorted(words) for form in ("{}", r"\"{}\":1,")]
    entries += ["true", "false", "null", "[]", "{}", r"\\u0000", r"\\ud800", r"\xef\xbb\xbf"]
    return "".join(f'"{entry}"\n' for entry in entries)


GRAPH_SOURCES = "dialect/graph/*.cpp", "dialect/ops/*.h"
TARGETS = {
    "config": Target(configs, 1024, ("conformance/verify/Config.cpp", "runtime/core/T*.cpp")),
    "stream": Target(streams, 2048),
    "bundle": Target(bundles, 16384),
    "tensor": Target(tensor_files, 1024, ("host/files/*.cpp",)),
    "graph": Target(text_graphs, 3072, GRAPH_SOURCES),
    "packed-graph": Target(packed_graphs, 3072, GRAPH_SOURCES),
    "vectors": Target(vector_files, 8192, ("conformance/Vector.cpp", "runtime/core/Status.cpp")),
    "onnx": Target(onnx_seeds.models, 4096, ("dialect/import/onnx/*.cpp",)),
}
