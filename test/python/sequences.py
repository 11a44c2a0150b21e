# RUN: %pytest %s
"""State, from one decode to the next."""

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
