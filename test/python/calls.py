# RUN: %pytest %s
# REQUIRES: native
"""Calling a model: tensors of every kind, scalars, real values and failures."""

import ctypes
import subprocess
import sys

import numpy as np
import pytest

import waiops
from waiops import Refusal, UsageError


def triple_and_negate():
    g = waiops.Builder()
    x = g.input("x", 3, 0, 100)
    g.output(g.rescale(x, mul=[1, 2, 3]), "y")
    g.output(g.rescale(x, mul=-1), "z")
    return g.build()


def expected(x):
    x = np.asarray(x, np.int64)
    return x * np.array([1, 2, 3]).reshape(3, 1, 1), -x


def assert_equal(got, wanted):
    assert len(got) == len(wanted)
    for a, b in zip(got, wanted, strict=True):
        assert a.shape == b.shape
        np.testing.assert_array_equal(a, b)


@pytest.fixture(scope="module")
def model():
    return waiops.load(triple_and_negate(), "cpu")


@pytest.fixture
def x(rng):
    return rng.integers(0, 101, (3, 4, 6))


@pytest.mark.parametrize("name", ["cpu", "vulkan", "interp", "auto"])
def test_every_device_gives_the_programs_digest(name, need, root, rng, tmp_path):
    if name == "vulkan":
        need("lavapipe")
    graph = root / "examples" / "ink" / "ink.json"
    picture = rng.integers(0, 256, (3, 9, 14), np.uint8)
    np.save(tmp_path / "x.npy", picture)
    command = ["waiops", "run", graph, "-i", tmp_path / "x.npy", "--device=interp", "--digest"]
    model = waiops.load(graph, device=name)
    assert model.device == {"vulkan": "vulkan:0", "auto": "cpu"}.get(name, name)
    assert waiops.digest(model(picture)) == subprocess.check_output(command, text=True).strip()


def test_outputs_have_the_narrowest_type_and_are_the_callers_own(model, x):
    first = model(x)
    assert [a.dtype for a in first] == [o.dtype for o in model.outputs] == [np.uint16, np.int8]
    model(100 - x)
    assert_equal(first, expected(x))
    first[0][...] = 0


@pytest.mark.parametrize(
    "dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i2", ">u8", "?"]
)
def test_types(model, x, dtype):
    assert_equal(model(x.astype(dtype)), expected(x.astype(dtype)))


LAYOUTS = {
    "interleaved": lambda x: np.ascontiguousarray(x.transpose(1, 2, 0)).transpose(2, 0, 1),
    "fortran": np.asfortranarray,
    "reversed": lambda x: x[::-1, ::-1, ::-1],
    "window": lambda x: x[:, 1:3, 1::2],
    "row": lambda x: x[:, 2:3],
    "column": lambda x: x[:, :, 2:3],
    "broadcast": lambda x: np.broadcast_to(x[:1, :, :1], x.shape),
    "read-only": lambda x: np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
    "unaligned": lambda x: np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
    "list": lambda x: x.tolist(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(model, x, layout):
    view = LAYOUTS[layout](x)
    assert_equal(model(view), expected(view))


@pytest.mark.parametrize("name", ["cpu", "interp"])
def test_wrong_channels_name_their_cause(name):
    g = waiops.Builder()
    g.output(g.rescale(g.input("x", 1, 0, 100), mul=2), "y")
    grey, colour = waiops.load(g.build(), name), waiops.load(triple_and_negate(), name)
    for model, shape, cause in [
        (colour, (5, 6, 3), r"looks like \(H, W, C\); give np.moveaxis\(x, -1, -3\)$"),
        (colour, (2, 5, 6, 4), "looks like .*alpha"),
        (colour, (5, 6), "is grey"),
        (grey, (3, 5, 6), "is in colour"),
        (grey, (5, 6, 3), "looks like .*in colour"),
    ]:
        with pytest.raises(Refusal, match=f"^model_mismatch at input:0: [^;]*; the array {cause}"):
            model(np.zeros(shape, np.uint8))


def test_a_cause_is_named_for_an_input_that_follows_a_state():
    source = {"channels": 1, "lo": 0, "hi": 9}
    state = {"name": "s", "state": {"next": "x", "like": "x"}}
    inputs = [source | own for own in ({"name": "x"}, state, {"name": "y"})]
    graph = {"format": "waiops/1", "inputs": inputs, "ops": [], "outputs": ["y"]}
    with pytest.raises(Refusal, match=r"^model_mismatch at input:2: .*is in colour"):
        waiops.load(graph, "cpu").sequence()(np.zeros((5, 6), int), np.zeros((3, 5, 6), int))


class OnlyDLPack:
    def __init__(self, array):
        self.__array = array

    def __dlpack__(self, **options):
        return self.__array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.__array.__dlpack_device__()


def test_dlpack(model, x, fails):
    assert_equal(model(OnlyDLPack(x[:, ::2])), expected(x[:, ::2]))

    class Elsewhere(OnlyDLPack):
        def __dlpack__(self, **options):
            raise BufferError("it is on a GPU")

    with fails(UsageError, "usage", match="CPU's memory: it is on a GPU"):
        model(Elsewhere(x))


@pytest.mark.parametrize("name", ["cpu", "interp"])
def test_out_is_filled_and_nothing_between_its_elements(x, name, fails):
    model = waiops.load(triple_and_negate(), name)
    canvas, z = np.full((6, 8, 4), -7, np.int32), np.empty(x.shape, np.int8)
    y = canvas[1:5, 1:7, 2::-1].transpose(2, 0, 1)
    assert model(x, out=(y, OnlyDLPack(z)))[0] is y
    assert_equal((y, z), expected(x))
    assert np.count_nonzero(canvas == -7) == canvas.size - y.size

    frozen = z.copy()
    frozen.flags.writeable = False
    for out in [(y,), (y, z[:, 1:]), (z, z), (y, frozen), (y, z.astype(float)), (y, z.tolist())]:
        with fails(UsageError, "usage"):
            model(x, out=out)


@pytest.mark.parametrize("count", [1, 3])
def test_batches(model, rng, count):
    batch = rng.integers(0, 101, (count, 3, 2, 5))
    assert_equal(model(batch), expected(batch))
    out = [np.empty(batch.shape, np.int16) for _ in range(2)]
    model(batch, out=out)
    assert_equal(out, expected(batch))


def test_names_and_scalars(graphs, fails):
    model = waiops.load(graphs / "difference.json", "cpu")
    assert model.scalars == (waiops.ScalarInfo("width", 1, 3),)
    a, b = np.array([[9, 8, 7]]), np.array([[1, 2, 3]])
    for y in (
        model(a, b, width=2),
        model(a, b=b, scalars=[np.int8(2)]),
        model(b=b, a=a, scalars={"width": 2}),
        model.decode(a, b, width=2)[0],
        model(np.stack([[a], [a]]), b, width=2)[1],
    ):
        assert y.tolist() == [[[8, 6]]]

    for call, code, site in [
        (lambda: model(a, width=1), "model_mismatch", "input:1"),
        (lambda: model(b=b, width=1), "model_mismatch", "input:1"),
        (lambda: model(a, b, a, width=1), "model_mismatch", "input:3"),
        (lambda: model(a, b), "model_mismatch", "scalar:0"),
        (lambda: model(a, b, scalars=[1, 2]), "model_mismatch", "scalar:2"),
        (lambda: model(a, b, width=4), "field_range", "scalar:0"),
        (lambda: model(a, b, width=2**63), "field_range", "scalar:0"),
        (lambda: model(a, b[:, 1:], width=1), "geometry_mismatch", "op:0"),
    ]:
        with fails(Refusal, code, site):
            call()
    for call in [
        lambda: model(a, b, height=1),
        lambda: model(a, b, width=1.0),
        lambda: model(a, b, a=a, width=1),
        lambda: model(a, b, width=1, scalars=[1]),
        lambda: model(a, b, width=1, scalars={"width": 1}),
        lambda: model(np.stack([[a]] * 2), np.stack([[b]] * 3), width=1),
    ]:
        with fails(UsageError, "usage"):
            call()


@pytest.mark.parametrize("name", ["cpu", "interp"])
def test_refusals(x, name, fails):
    model = waiops.load(triple_and_negate(), name)
    with fails(Refusal, "model_mismatch", "input:0", "2 channels"):
        model(x[:2])
    with fails(Refusal, "model_mismatch", "input:0"):
        model(x[:, :0])
    with fails(Refusal, "model_mismatch", "input:0"):
        model()
    with fails(Refusal, "field_range", "input:0", "^field_range at input:0: .*101"):
        model(np.full_like(x, 101))
    with fails(Refusal, "field_range", "input:0"):
        model(np.full(x.shape, 2**64 - 1, np.uint64))
    assert_equal(model(np.full_like(x, 100)), expected(np.full_like(x, 100)))


@pytest.mark.parametrize(
    "bad",
    [None, "x", 3, [[1], [1, 2]], np.ones(3, int), np.ones((0, 3, 1, 1), int)]
    + [np.ones((3, 1, 1), kind) for kind in (float, complex, object)],
)
def test_what_is_no_tensor_of_integers(model, bad, fails):
    with fails(UsageError, "usage"):
        model(bad)


def test_real_values(fails, tmp_path):
    g = waiops.Builder()
    x = g.input("x", 1, 0, 255, scale=0.5, zero=11)
    g.output(g.rescale(x, mul=3), "y", scale=0.1, zero=33)
    g.output(g.clamp(x, hi=11), "plain")
    model = waiops.load(g.build(), "cpu")
    reals = np.array([[-5.5, 0.25, 0.75, -0.25, 122]], np.float32)
    assert model(reals)[0].tolist() == [[[0, 33, 39, 33, 765]]]  # Ties go to even, before zero.
    y, plain = model(reals, real=True)
    assert (y.dtype, plain.dtype) == (np.float32, np.uint8)

    model.bundle.graph.save(tmp_path / "g.wai")
    np.save(tmp_path / "x.npy", reals)
    subprocess.run("waiops run g.wai -i x.npy -o y=y.npy --real".split(), cwd=tmp_path, check=True)
    np.testing.assert_array_equal(y, np.load(tmp_path / "y.npy"))

    with pytest.warns(waiops.ClampWarning, match="3 of the values of 'x'") as caught:
        assert model([[-6, 1e308, np.inf, 0]])[0].tolist() == [[[0, 765, 765, 33]]]
    assert caught[0].filename == __file__
    with fails(UsageError, "usage", match="NaN"):
        model([[np.nan]])


def test_calls_that_convert_nothing_stay_in_the_extension(graphs, monkeypatch):
    """That is what keeps their cost far below 50 microseconds."""
    model = waiops.load(graphs / "difference.json", "cpu")
    a, b, out = np.array([[[9, 8, 7]]]), np.array([[1, 2, 3]], "q"), np.empty((1, 1, 2), "i4")
    resident = model.upload(a)
    monkeypatch.setattr(waiops._model, "_arguments", None)
    for call in model, model.sequence(), lambda *given, **named: model.decode(*given, **named)[0]:
        assert call(a, b, scalars=[np.int8(2)]).tolist() == [[[8, 6]]]
        assert call(b=OnlyDLPack(b), a=a[None], scalars={"width": 2}).tolist() == [[[[8, 6]]]]
        assert call(resident, b, width=2, resident=True).numpy().tolist() == [[[8, 6]]]
        assert call(b, a, width=2, out=out) is out and out.tolist() == [[[-8, -6]]]
        assert call(a, b, width=2, out=[OnlyDLPack(out)]).tolist() == out.tolist() == [[[8, 6]]]


def test_a_type_with_dlpacks_table_of_c_functions(model, x):
    pointer, api = ctypes.c_void_p, ctypes.pythonapi
    opened = ctypes.PYFUNCTYPE(pointer, ctypes.py_object, ctypes.c_char_p)
    sealed = ctypes.PYFUNCTYPE(ctypes.py_object, pointer, ctypes.c_char_p, pointer)
    renamed = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)

    @ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(pointer))
    def lend(tensor, lent):
        capsule = tensor.array.__dlpack__(max_version=(1, 0))
        lent[0] = opened(("PyCapsule_GetPointer", api))(capsule, b"dltensor_versioned")
        return renamed(("PyCapsule_SetName", api))(capsule, b"used_dltensor_versioned")

    # Version 1.3, no earlier table, no allocator, and the function that lends.
    table = (pointer * 4)(1 | 3 << 32, None, None, ctypes.cast(lend, pointer))

    class Native:
        __dlpack_c_exchange_api__ = sealed(("PyCapsule_New", api))(
            table, b"dlpack_exchange_api", None
        )

        def __init__(self, array):
            self.array = array

    view, out = x[:, ::-1, 1::2], np.empty((2, 3, 4, 3), np.int16)
    holders = sys.getrefcount(view)
    assert_equal(model(Native(view), out=[Native(each) for each in out]), expected(view))
    assert_equal(out, expected(view))
    assert sys.getrefcount(view) == holders
    out.flags.writeable = False
    with pytest.raises(UsageError):
        model(x[..., :3], out=[Native(each) for each in out])


def test_bfloat16():
    class Bfloat16(OnlyDLPack):
        def __dlpack__(self, **options):
            capsule = super().__dlpack__()
            kind = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = kind(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            ctypes.c_uint8.from_address(tensor + 20).value = 4  # dtype.code = kDLBfloat
            return capsule

    halves = (np.float32([[1.5, 0, -3, 0, 60]]).view(np.uint32) >> 16).astype(np.uint16)
    info = waiops.TensorInfo("x", 1, -128, 127, np.dtype("i1"), scale=0.5)
    assert info.quantise(Bfloat16(halves[:, ::2])).tolist() == [[3, -6, 120]]


def test_real_values_past_a_doubles_precision():
    info = waiops.TensorInfo("x", 1, -(2**63), 2**63 - 1, np.dtype("i8"), scale=1.0, zero=2**60 + 1)
    with pytest.warns(waiops.ClampWarning):
        assert info.quantise([2.0, 1e30, -np.inf]).tolist() == [2**60 + 3, 2**63 - 1, -(2**63)]
    assert info.dequantise([2**60 + 3]).tolist() == [2.0]


def test_real_needs_a_scale(model, x, fails):
    with fails(UsageError, "usage", match="meta.io"):
        model(x, real=True)
