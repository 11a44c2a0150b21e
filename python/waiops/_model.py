"""Models on devices, and sequences of decodes."""

import dataclasses
import inspect
import os
import threading
import weakref
from abc import ABC, abstractmethod
from typing import Any, Literal, overload

import numpy as np

from . import _arguments, _runtime
from ._bundle import Bundle, Source, open_source
from ._errors import Refusal, error, printable
from ._files import PathLike
from ._graph import Certificate
from ._interpreter import interpret
from ._placement import Options, Placement, place
from ._resident import Tensor
from ._tensors import Array, ScalarInfo, TensorInfo, TensorLike


class _CallSignature:
    """Tells `inspect` how an instance is called, which it cannot learn from the extension."""

    def __get__(self, decoder: "_Decoder | None", owner: type) -> inspect.Signature | None:
        return None if decoder is None else inspect.signature(decoder.decode)


class _Decoder(_runtime.Callable, ABC):
    """What a model and a sequence share: how they are called.

    Calls and decode() are the extension's, and run on `_native`. That is None on the interpreter,
    and until a model is placed.
    """

    bundle: Bundle
    __signature__ = _CallSignature()

    def _decode_converting(
        self,
        /,
        *given: Any,
        scalars: Any = None,
        real: bool = False,
        resident: bool = False,
        out: Any = None,
        **named: Any,
    ) -> tuple[Any, ...]:
        """Makes any other call into one that the extension takes, or says what is wrong."""
        inputs: Any = given
        bundle = self.bundle
        values: list[int] = []
        if named or scalars is not None:
            inputs, values = _arguments.arrange(bundle, inputs, scalars, named)
        if len(inputs) != len(bundle.inputs):
            raise _arguments.miscount("input", len(inputs), len(bundle.inputs))
        arrays = [
            tensor if isinstance(tensor, Tensor) else _arguments.readable(tensor, info)
            for tensor, info in zip(inputs, bundle.inputs, strict=True)
        ]
        if real + resident + (out is not None) > 1:
            raise error("usage", "give at most one of real, resident and out")
        if resident:
            arrays = [a if a.ndim == 3 else _arguments.single(a, None) for a in arrays]
            return self._run(arrays, values, None, resident=True)
        targets = None if out is None else _arguments.writable(out, bundle.outputs)
        if real and not any(info.scale for info in bundle.outputs):
            raise error("usage", "real=True needs a scale, and the graph's meta.io gives none")

        if any(array.ndim == 4 for array in (arrays + targets if targets else arrays)):
            outputs = self._run_batch(arrays, values, targets)
        else:
            outputs = self._run(arrays, values, targets)
        if real:
            pairs = zip(bundle.outputs, outputs, strict=True)
            return tuple(info.dequantise(array) if info.scale else array for info, array in pairs)
        return outputs

    def _run_batch(
        self, inputs: list[Any], scalars: list[int], out: list[Any] | None
    ) -> tuple[Any, ...]:
        """Item by item. An input with no batch dimension serves every item."""
        counts = {len(array) for array in inputs if array.ndim == 4}
        counts |= {len(array) if array.ndim == 4 else 0 for array in out or ()}
        if len(counts) != 1 or 0 in counts:
            shapes = ", ".join(str(array.shape) for array in inputs + (out or []))
            raise error("usage", f"a batch has one size, of at least 1; the shapes are {shapes}")
        count = counts.pop()
        self._check_batch(count)
        for item in range(count):
            given = [array[item] if array.ndim == 4 else array for array in inputs]
            results = self._run(given, scalars, out and [array[item] for array in out])
            if out is None and count == 1:
                return tuple(array[np.newaxis] for array in results)
            if out is None:
                out = [np.empty((count, *array.shape), array.dtype) for array in results]
                for batch, array in zip(out, results, strict=True):
                    batch[0] = array
        return tuple(out or ())

    def _run(
        self, inputs: list[Any], scalars: list[int], out: list[Any] | None, resident: bool = False
    ) -> tuple[Any, ...]:
        native = self._native or self._placed().sessions
        if native is None and resident:
            self._placed().device_for_tensors()
        try:
            if native is None:
                return interpret(self.bundle, inputs, scalars, out)
            results = native.call(tuple(inputs), scalars, resident, out, {})
        except Refusal as refusal:
            raise _arguments.explained(refusal, inputs, self.bundle.inputs) from None
        if results is None:
            raise error("usage", "the runtime cannot use these tensors where they lie")
        return results

    @abstractmethod
    def _placed(self) -> Placement: ...

    @abstractmethod
    def _check_batch(self, count: int) -> None: ...


class Model(_Decoder):
    """A graph on a device, from load(). Any number of threads may call it at once.

    Calls are independent: each starts from the states' `init`. sequence() carries state.
    """

    def __init__(self, bundle: Bundle, options: Options, placement: Placement | None) -> None:
        self.bundle = bundle
        self._options = options
        self._start_with(placement)
        _models.add(self)

    @property
    def inputs(self) -> tuple[TensorInfo, ...]:
        return self.bundle.inputs

    @property
    def states(self) -> tuple[TensorInfo, ...]:
        return self.bundle.states

    @property
    def scalars(self) -> tuple[ScalarInfo, ...]:
        return self.bundle.scalars

    @property
    def outputs(self) -> tuple[TensorInfo, ...]:
        return self.bundle.outputs

    @property
    def meta(self) -> dict[str, Any]:
        return self.bundle.meta

    @property
    def device(self) -> str:
        """Where it runs: `cpu`, `vulkan:N` or `interp`."""
        device = self._placed().device
        return device.name if device else "interp"

    @property
    def variant(self) -> str | None:
        """Which of the bundle's variants runs. None on the interpreter."""
        model = self._placed().model
        return model.variant if model else None

    def sequence(self, *, durable: bool = False) -> "Sequence":
        """Starts a series of decodes that carries state. If `durable`, each decode copies the state
        to the host, so that it can still be read, saved or pickled after the device is lost."""
        return Sequence(self, durable)

    def upload(self, tensor: TensorLike) -> Tensor:
        """Puts integers on this model's device, such as an input that many calls share. The
        result's bounds are its least and its greatest element."""
        resident = self._placed().new_tensor()
        resident._write(_arguments.single(tensor, None))
        return resident

    def certificate(self) -> Certificate:
        """The proven bounds, with the forms on this model's device."""
        device = self._placed().device
        target = device.handle.target if device else "vulkan-matrix"
        return self.bundle.graph.certificate(target, self._options.mode)

    def __reduce__(self) -> tuple[Any, ...]:
        # A file of tiles is of no use on another machine, and never changes a result.
        options = dataclasses.asdict(self._options) | {"tiles": None}
        return _unpickle_model, (bytes(self.bundle), options)

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(i.name for i in each) for each in (self.inputs, self.outputs))
        where = self.device if self._placement else self._options.device
        return printable(f"<waiops.Model ({inputs}) -> ({outputs}) on {where}>")

    def _start_with(self, placement: Placement | None) -> None:
        self._placement = placement
        self._native = placement.sessions if placement else None
        self._placing = threading.Lock()

    def _placed(self) -> Placement:
        with self._placing:
            self._placement = self._placement or place(self.bundle, self._options)
            self._native = self._placement.sessions
            return self._placement

    def _check_batch(self, count: int) -> None:
        pass


class Sequence(_Decoder):
    """A series of decodes, from Model.sequence(). One that fails leaves the state as it was."""

    def __init__(self, model: Model, durable: bool = False) -> None:
        self.model = model
        self._durable = durable
        self.bundle = model.bundle
        sessions = model._placed().sessions
        if sessions is None:
            raise error("no_device", "the interpreter runs sequences only in `waiops run`")
        self._native = self._session = sessions.open(durable)

    def reset(self) -> None:
        """Starts again: every state goes back to its `init`."""
        self._session.reset_state()

    @overload
    def get_state(self, name: str, *, resident: Literal[False] = False) -> Array | None: ...

    @overload
    def get_state(self, name: str, *, resident: Literal[True]) -> Tensor | None: ...

    def get_state(self, name: str, *, resident: bool = False) -> Array | Tensor | None:
        """Its present value, or None while it stands at its `init`."""
        number = self._state_number(name)
        if not resident:
            return self._session.read_state(number)
        tensor = self._placed().new_tensor()
        return tensor if self._session.get_state(number, tensor) else None

    def set_state(self, name: str, tensor: TensorLike) -> None:
        number = self._state_number(name)
        if isinstance(tensor, Tensor):
            self._session.set_state(number, tensor)
        else:
            self._session.write_state(number, _arguments.single(tensor, self.bundle.states[number]))

    def save(self) -> bytes:
        """All the states, for restore() in a sequence of the same graph on any device."""
        return self._session.save_state()

    def restore(self, saved: bytes) -> None:
        self._session.restore_state(bytes(saved))

    def __reduce__(self) -> tuple[Any, ...]:
        return Sequence, (self.model, self._durable), self.save()

    def __setstate__(self, saved: bytes) -> None:
        self.restore(saved)

    def _placed(self) -> Placement:
        return self.model._placed()

    def _state_number(self, name: str) -> int:
        names = [info.name for info in self.bundle.states]
        if name not in names:
            raise error("usage", f"the graph has no state '{name}'; it has {names}")
        return names.index(name)

    def _check_batch(self, count: int) -> None:
        if count != 1:
            raise error("usage", f"a sequence takes one frame at a time, and not {count}")


def load(
    source: Source,
    device: str = "auto",
    *,
    target: str | None = None,
    variant: str | None = None,
    mode: str = "default",
    tiles: PathLike | None = None,
    threads: int | None = None,
    memory: int | None = None,
    lazy: bool = False,
) -> Model:
    """Puts a graph or a bundle on a device. The source is a path, a file's bytes, a graph's JSON
    as a dict, a Graph or a Bundle. Compiling a graph needs the `waiops` program.

    `device` is `auto`, `cpu`, `vulkan`, `vulkan:N` or `interp`. The rest are as the flags of
    `waiops run`; `memory` is in bytes. With `lazy`, a bundle opens its device only at its first
    call, so the model can be sent to machines that have a device that this one lacks.
    """
    table = None if tiles is None else os.path.abspath(tiles)
    options = Options(device, target, variant, mode, table, threads, memory)
    opened = open_source(source)
    if isinstance(opened, Bundle) and (mode != "default" or table):
        raise error("usage", "a bundle is compiled already; give mode and tiles to compile()")
    if lazy and isinstance(opened, Bundle):
        return Model(opened, options, None)
    placement = place(opened, options)
    return Model(placement.bundle, options, placement)


def _unpickle_model(bundle: bytes, options: dict[str, Any]) -> Model:
    """Stored pickles name this function. It opens no device, as a scheduler may have none."""
    return Model(Bundle(bundle), Options(**options), None)


_models = weakref.WeakSet[Model]()


def _forget_parents_placements() -> None:
    """A forked child has none of a device's threads, so its models load again when called."""
    for model in _models:
        model._start_with(None)


os.register_at_fork(after_in_child=_forget_parents_placements)
