# RUN: %pytest %s
# REQUIRES: native
"""One model among threads and processes."""

import inspect
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import waiops


@pytest.fixture(scope="module")
def ink(root):
    return waiops.load(root / "examples" / "ink" / "ink.json", "cpu", threads=2)


def test_threads(graphs, device, rng):
    model = waiops.load(graphs / "blur.json", device)
    rows = [rng.integers(0, 256, (1, 3, width)) for width in rng.integers(3, 200, 64)]
    with ThreadPoolExecutor(4) as pool:
        for x, (_, total) in zip(rows, pool.map(model, rows), strict=True):
            np.testing.assert_array_equal(total, x[..., :-2] + 2 * x[..., 1:-1] + x[..., 2:])


def test_the_gil_is_released(ink):
    """With switching off, a waiting thread can run only if a call gives the GIL up."""
    picture = np.zeros((3, 64, 64), np.uint8)
    ink(picture)
    ready, ran = threading.Event(), []
    watcher = threading.Thread(target=lambda: (ready.wait(), ran.append(True)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        ready.set()
        sum(range(1_000_000))
        assert not ran
        assert any(ink(picture) is not None and ran for _ in range(10_000))
    finally:
        sys.setswitchinterval(interval)
        watcher.join()


def test_a_signal_ends_a_long_decode(fails):
    g = waiops.Builder()
    x = g.input("x", 64, 0, 255)
    for _ in range(4):
        x = g.clamp(g.conv(x, np.ones((64, 64, 15, 15), np.int8), pad=7), hi=255)
    g.output(x)
    sequence = waiops.load(g.build(), "cpu", threads=1).sequence()
    saved = sequence.save()
    assert "scalars" in inspect.signature(sequence).parameters

    def interrupt(*_):
        assert sequence.save() == saved
        with fails(waiops.UsageError, "usage", match="interrupted"):
            sequence.reset()
        raise KeyboardInterrupt

    # Some 10^12 products. The timer counts the process's own time, so it ends during the decode.
    picture = np.zeros((64, 512, 512), np.uint8)
    before = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            sequence(picture)
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert sequence(np.ones((64, 1, 1), np.uint8)).min() == 255


def test_a_pickle_holds_the_bundle_and_the_devices_name(graphs, device, hide_compiler):
    model = waiops.load(graphs / "blur.json", device)
    data = pickle.dumps(model)
    assert bytes(model.bundle) in data and device.encode() in data
    assert len(data) < len(bytes(model.bundle)) + 300

    hide_compiler()
    script = """import pickle, sys
model = pickle.load(sys.stdin.buffer)
assert "libvulkan" not in open("/proc/self/maps").read()
print(model([[0, 4, 8, 255]])[0].tolist(), model.device)"""
    printed = subprocess.check_output([sys.executable, "-c", script], input=data)
    assert printed.decode() == f"[[[4, 69]]] {model.device}\n"


def test_a_lazy_model_can_name_a_device_that_is_elsewhere(ink, fails):
    copy = pickle.loads(pickle.dumps(waiops.load(ink.bundle, "vulkan:99", lazy=True)))
    with fails(waiops.DeviceError, "no_device"):
        copy(np.zeros((3, 1, 1), np.uint8))


def test_other_things_pickle(ink):
    for thing in ink.bundle, ink.bundle.graph:
        assert bytes(pickle.loads(pickle.dumps(thing))) == bytes(thing)
    with pytest.raises(waiops.Refusal) as caught:
        ink()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), copy.code, copy.site) == (waiops.Refusal, "model_mismatch", "input:0")
    assert str(copy) == str(caught.value)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fork(ink, rng):
    picture = rng.integers(0, 256, (3, 64, 64))
    wanted, parents = waiops.digest(ink(picture)), ink.sequence()

    def child():
        assert waiops.digest(ink(picture)) == wanted
        with pytest.raises(waiops.UsageError, match="forked"):
            parents(picture)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0
