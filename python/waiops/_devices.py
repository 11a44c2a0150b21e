"""Finding and opening devices."""

import os
import re
import threading
import weakref
from dataclasses import dataclass

from . import _runtime
from ._errors import DeviceError, error


@dataclass(frozen=True)
class DeviceInfo:
    device: str
    """What to pass as `device`."""
    name: str
    kind: str
    """`discrete`, `integrated`, `other`, `software` or `cpu`."""
    driver: str
    best_target: str
    memory_bytes: int
    compute_units: int


class Device:
    """An open device. Models share one, so that a tensor can pass between them."""

    def __init__(self, name: str, handle: _runtime.Device) -> None:
        self.name = name
        self.handle = handle


class _Registry:
    """What this process has open."""

    def __init__(self, may_use_vulkan: bool = True) -> None:
        self.lock = threading.RLock()
        self.may_use_vulkan = may_use_vulkan
        self.context: _runtime.Context | None = None
        self.devices = weakref.WeakValueDictionary[tuple[str, str | None, int], Device]()

    def vulkan(self) -> _runtime.Context:
        if not self.may_use_vulkan:
            raise error(
                "no_device",
                "this process was forked from one that had used Vulkan, which drivers do not "
                "survive; start workers with multiprocessing's 'spawn' method",
            )
        with self.lock:
            self.context = self.context or _runtime.Context()
            return self.context


_registry = _Registry()


def _forget_parents_devices() -> None:
    global _registry
    _registry = _Registry(_registry.may_use_vulkan and _registry.context is None)


os.register_at_fork(after_in_child=_forget_parents_devices)


def devices() -> list[DeviceInfo]:
    """Best first, as `auto` tries them: GPUs, the processor, and then software Vulkan drivers."""
    found = []
    try:
        for number, facts in enumerate(_registry.vulkan().devices()):
            found.append(DeviceInfo(f"vulkan:{number}", *facts))
    except DeviceError:
        pass  # The processor does not depend on Vulkan's health.
    try:
        found.append(DeviceInfo("cpu", *_runtime.cpu_info()))
    except DeviceError:
        pass  # No target fits it.
    return sorted(found, key=lambda info: {"cpu": 1, "software": 2}.get(info.kind, 0))


def check_name(name: str) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"auto|cpu|interp|vulkan(:[0-9]{1,9})?", name)):
        raise error("usage", f"unknown device {name!r}: give auto, vulkan, vulkan:N, cpu or interp")


def candidates(name: str) -> list[str]:
    """The devices that a name may mean, best first."""
    if name == "auto":
        return [info.device for info in devices()] or ["cpu"]
    return ["vulkan:0" if name == "vulkan" else name]


def open_device(name: str, target: str | None, threads: int) -> Device:
    key = name, target, threads if name == "cpu" else 0
    with _registry.lock:
        if (device := _registry.devices.get(key)) is None or device.handle.lost:
            if name == "cpu":
                handle = _runtime.open_cpu(target, threads)
            else:
                handle = _registry.vulkan().open(
                    int(name.removeprefix("vulkan:")), target, _cache()
                )
            device = _registry.devices[key] = Device(name, handle)
        return device


def _cache() -> str | None:
    """Where the `waiops` program keeps the driver's pipelines, so that both find them."""
    places = ("WAIOPS_CACHE_DIR", ""), ("XDG_CACHE_HOME", "/waiops"), ("HOME", "/.cache/waiops")
    return next((os.environ[v] + below for v, below in places if os.environ.get(v)), None)
