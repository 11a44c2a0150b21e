# RUN: %pytest %s
"""What stays on the device from one decode to the next: state, and tensors."""

import copy
import pickle

import numpy as np
import pytest

import waiops
from waiops import Refusal, UsageError


@pytest.fixture(scope="module")
def model(graphs, device):
    return waiops.load(graphs / "accumulate.json", device)


def test_sequences_carry_their_own_state(model, rng):
    frames = rng.integers(0, 10, (30, 1, 2, 3))
    first, second = model.sequence(), model.sequence()
    for frame, total in zip(frames, frames.cumsum(0).clip(0, 100), strict=True):
        np.testing.assert_array_equal(first(frame), total)
        np.testing.assert_array_equal(model(frame), frame)
    assert second([[1]]).tolist() == [[[1]]]
    first.reset()
    assert first([[2]]).tolist() == [[[2]]]


def test_a_refusal_leaves_the_state(model, fails):
    sequence = model.sequence()
    sequence([[1, 2]])
    with fails(Refusal, "field_range", "input:0"):
        sequence([[1, 10]])
    with fails(Refusal, "geometry_mismatch", "op:0"):
        sequence([[1]])
    with fails(UsageError, "usage", match="one frame"):
        sequence(np.ones((2, 1, 1, 2), int))
    with fails(Refusal, "field_range", "input:1"):
        sequence.set_state("total", [[1, 101]])
    assert sequence([[1, 1]]).tolist() == [[[2, 3]]]


def test_reading_and_setting(model, fails):
    sequence = model.sequence()
    assert [state.name for state in model.states] == ["total"]
    assert sequence.get_state("total") is None
    sequence.set_state("total", np.array([[50, 60, 70]])[:, ::-1])
    sequence([[1, 2, 3]])
    assert sequence.get_state("total").tolist() == [[[71, 62, 53]]]
    with fails(UsageError, "usage", match="total"):
        sequence.get_state("sum")


def test_the_interpreter_gives_first_decodes_only(graphs, fails):
    model = waiops.load(graphs / "accumulate.json", "interp")
    assert model([[3]]).tolist() == [[[3]]]
    with fails(waiops.DeviceError, "no_device"):
        model.sequence()


def test_saving_restoring_and_pickling(model, graphs, need, fails):
    need("native")
    sequence = model.sequence()
    fresh = sequence.save()
    sequence([[1, 2]])
    elsewhere = waiops.load(graphs / "accumulate.json", "cpu").sequence()
    elsewhere.restore(sequence.save())
    with fails(waiops.FileError, "file"):
        elsewhere.restore(sequence.save()[:-1])
    for each in elsewhere, pickle.loads(pickle.dumps(sequence)), copy.copy(sequence), sequence:
        assert each([[5, 5]]).tolist() == [[[6, 7]]]
    sequence.restore(fresh)
    assert sequence.get_state("total") is None


def test_state_stays_on_the_device(model):
    first, second = model.sequence(), model.sequence()
    assert first.get_state("total", resident=True) is None
    first([[4, 5]])
    kept = first.get_state("total", resident=True)
    second.set_state("total", kept)
    first([[9, 9]])
    assert second([[1, 1]], resident=True).numpy().tolist() == [[[5, 6]]]
    assert kept.numpy().tolist() == [[[4, 5]]]


def test_tensors_pass_between_models(graphs, device, fails):
    blur = waiops.load(graphs / "blur.json", device)
    y, total = blur(blur.upload([[0, 4, 8, 12, 255]]), resident=True)
    assert (total.shape, total.lo, total.hi, total.device) == ((1, 1, 3), 0, 1020, blur.device)
    assert np.asarray(total).tolist() == [[[16, 32, 287]]]
    del blur

    other = waiops.load(graphs / "blur.json", device)
    assert other(y)[1].tolist() == [[[4 + 2 * 8 + 72]]]
    assert waiops.load(graphs / "blur.json", "interp")(y)[1].tolist() == [[[92]]]
    with fails(Refusal, "field_range", "input:0"):
        other(total)
    for misuse in (
        lambda: other(y, resident=True, real=True),
        lambda: other(np.ones((2, 1, 1, 3), int), resident=True),
        lambda: other(y, out=(y, total)),
        lambda: other.upload([[0.5]]),
    ):
        with fails(UsageError, "usage"):
            misuse()
