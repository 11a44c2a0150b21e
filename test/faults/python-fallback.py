# REQUIRES: matrix, native, python
# RUN: %{unvalidated} VK_INSTANCE_LAYERS=VK_LAYER_WAIOPS_failing FAILING_CALL="wrong-result 1" \
# RUN:   %venv %s %S/Inputs/echo.json
"""Python passes over a variant that gives a wrong answer, and warns."""

import sys
import warnings

import numpy as np

import waiops

with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    model = waiops.load(sys.argv[1], "vulkan")
assert any("fails the known-answer test" in str(each.message) for each in caught), caught
assert model.variant == "vulkan-base", model.variant

x = np.arange(2 * 5 * 7).reshape(2, 5, 7)
right = waiops.load(sys.argv[1], "cpu").sequence()(x)
np.testing.assert_array_equal(model.sequence()(x), right)
