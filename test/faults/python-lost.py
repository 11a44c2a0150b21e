# REQUIRES: lavapipe, native, python
# RUN: %{echo} --target vulkan-dot
# RUN: %{unvalidated} VK_INSTANCE_LAYERS=VK_LAYER_WAIOPS_failing FAILING_CALL="device-lost 40" \
# RUN:   %venv %s %t.waib
"""A durable sequence goes on after its device is lost."""

import pickle
import sys

import numpy as np

import waiops

frames = np.arange(20 * 2 * 5 * 7).reshape(20, 2, 5, 7) % 7
right = waiops.load(sys.argv[1], "cpu").sequence()
model = waiops.load(sys.argv[1], "vulkan")
sequence, lost_at = model.sequence(durable=True), []
for number, frame in enumerate(frames):
    try:
        output = sequence(frame)
    except waiops.DeviceError:
        lost_at.append(number)
        # `model` still holds the lost device, and must not keep it from being opened again.
        sequence = pickle.loads(pickle.dumps(sequence))
        output = sequence(frame)
    np.testing.assert_array_equal(output, right(frame))
assert len(lost_at) == 1, lost_at
assert lost_at[0] > 0, "there was no state to lose"
