"""Puts a graph or a bundle on a device: which device, which variant, and whether to compile."""

import operator
import warnings
from dataclasses import dataclass

from . import _devices, _runtime
from ._bundle import Bundle, compile, graph_of
from ._errors import CompilerNotFound, DeviceError, callers_level, error, printable
from ._graph import Graph
from ._resident import Tensor


@dataclass(frozen=True)
class Options:
    """The arguments of load(). Pickles hold them by name, so a new one needs a default."""

    device: str = "auto"
    target: str | None = None
    variant: str | None = None
    mode: str = "default"
    tiles: str | None = None
    threads: int | None = None
    memory: int | None = None

    def __post_init__(self) -> None:
        _devices.check_name(self.device)
        for name, value in ("threads", self.threads), ("memory", self.memory):
            if value is not None and not 1 <= operator.index(value) < 2**63:
                raise error("usage", f"{name} is {value}, and must be positive or None")


class Placement:
    """A bundle that is loaded on a device. The interpreter has no device, model or sessions."""

    def __init__(self, bundle: Bundle, device: _devices.Device | None, options: Options) -> None:
        self.bundle = bundle
        self.device = device
        self.model = self.sessions = None
        if device:
            self.model = _runtime.Model(device.handle, bundle._handle, options.variant)
            self.sessions = _runtime.SessionPool(
                self.model, bundle._handle, options.memory or 0, Tensor, device
            )
            for line in self.model.passed_over.splitlines():
                if line.endswith("fails the known-answer test"):
                    _warn_of_fault(device, line, self.model.variant)

    def device_for_tensors(self) -> _devices.Device:
        if self.device is None:
            raise error("no_device", "the interpreter keeps no tensors")
        return self.device

    def new_tensor(self) -> Tensor:
        return Tensor(self.device_for_tensors())


def _warn_of_fault(device: _devices.Device, fault: object, instead: str) -> None:
    message = f"on {device.name}, {fault}; using {instead}, which may be slower"
    warnings.warn(printable(message), RuntimeWarning, stacklevel=callers_level())


def place(source: Graph | Bundle, options: Options) -> Placement:
    if options.device == "interp":
        if options.memory:
            raise error("device_limit", "the interpreter cannot keep to a cap on memory")
        # Only a bundle tells this process the graph's inputs and outputs.
        if isinstance(source, Graph):
            source = compile(source, "vulkan-base", mode=options.mode)
        return Placement(source, None, options)

    failures: dict[str, DeviceError] = {}
    for name in _devices.candidates(options.device):
        try:
            device = _devices.open_device(name, options.target, options.threads or 0)
            return _place_on(device, source, options)
        except DeviceError as failure:
            failures[name] = failure
    if len(failures) == 1:
        raise failures.popitem()[1]
    reasons = "".join(f"\n  {name}: {failure}" for name, failure in failures.items())
    raise error(next(iter(failures.values())).code, f"no device can run the model:{reasons}")


def _place_on(device: _devices.Device, source: Graph | Bundle, options: Options) -> Placement:
    if isinstance(source, Graph):
        return _compile_onto(device, source, options)
    try:
        return Placement(source, device, options)
    except DeviceError as failure:
        # `auto` passes over a GPU that the bundle was not made for, as the `waiops` program does.
        wanted = device.name == "cpu" or options.device != "auto"
        if failure.code != "no_device" or options.variant or not wanted:
            raise
        try:
            return _compile_onto(device, graph_of(source), options)
        except CompilerNotFound:
            advice = "and there is no `waiops` program to compile one"
            raise error(failure.code, f"{failure}, {advice}") from None


def _compile_onto(device: _devices.Device, graph: Graph, options: Options) -> Placement:
    def attempt(target: str) -> Placement:
        bundle = compile(graph, target, base=False, mode=options.mode, tiles=options.tiles)
        return Placement(bundle, device, options)

    try:
        return attempt(device.handle.target)
    except DeviceError as failure:
        # The plainest kernels are compiled only for a driver that gets the best ones wrong.
        chosen = options.target or options.variant
        if failure.code != "device_failed" or device.name == "cpu" or chosen:
            raise
        placement = attempt("vulkan-base")
        _warn_of_fault(device, failure, "vulkan-base")
        return placement
