"""PyTorch modules to graphs, through ONNX. PyTorch is imported only when it is called for."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

from . import _program
from ._errors import Refusal, error
from ._files import PathLike
from ._graph import Graph
from ._import import Bits, import_model


def from_torch(
    module: Any,
    samples: Any,
    *,
    bits: Bits = "auto",
    target_snr: float | None = None,
    max_size: tuple[int, int] | None = None,
    output_names: Sequence[str] | None = None,
    report: PathLike | None = None,
) -> Graph:
    """Exports a torch.nn.Module in evaluation mode, and quantises it as import_model() does.

    `samples` are typical inputs: one batch, or an iterable of batches. For several inputs, each
    item is a tuple of forward()'s arguments, or a dict of them. The graph's inputs are named as
    forward()'s parameters are.
    """
    _program.find_program()  # Exporting is slow, and no use without it.
    torch = import_module("torch")
    if not isinstance(module, torch.nn.Module):
        raise error("usage", f"give a torch.nn.Module, and not a {type(module).__name__}")
    batches = _named_batches(torch, module, samples)
    if (first := next(batches, None)) is None:
        raise error("usage", "there are no calibration samples")

    with _program.scratch_folder() as folder:
        path = folder / "module.onnx"
        with _evaluating(module):
            _export(torch, module, first, path, output_names)
        on_host = ({n: t.cpu() for n, t in batch.items()} for batch in chain([first], batches))
        try:
            return import_model(
                path, on_host, bits=bits, target_snr=target_snr, max_size=max_size, report=report
            )
        except Refusal as refusal:  # Its site is a file that is about to go.
            raise error(refusal.code, refusal.message, type(module).__name__) from None


def _named_batches(torch: Any, module: Any, samples: Any) -> Iterator[dict[str, Any]]:
    """Each sample as tensors by name, in the order of forward()'s parameters."""
    signature = inspect.signature(module.forward)
    is_one = isinstance(samples, Mapping) or hasattr(samples, "__dlpack__")
    items: Iterable[Any] = [samples] if is_one else samples
    for item in items:
        try:
            if isinstance(item, Mapping):
                given = signature.bind(**item).args
                if len(given) != len(item):
                    raise TypeError("only the last parameters may be left out")
            else:
                given = signature.bind(*(item if isinstance(item, tuple | list) else [item])).args
        except TypeError as cause:
            raise error("usage", f"a sample does not fit forward{signature}: {cause}") from None
        named = [p.name for p in signature.parameters.values() if p.kind < p.VAR_POSITIONAL]
        named += [f"input{number}" for number in range(len(named), len(given))]
        yield {name: torch.as_tensor(t) for name, t in zip(named, given, strict=False)}


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


def _export(
    torch: Any,
    module: Any,
    batch: Mapping[str, Any],
    path: Path,
    output_names: Sequence[str] | None,
) -> None:
    """A graph takes one item at a time, so the module is traced on one."""
    weight = next((p for p in module.parameters() if p.is_floating_point()), None)

    def example(tensor: Any) -> Any:
        tensor = tensor.detach()[:1] if tensor.ndim in (2, 4) else tensor.detach()
        if weight is None:
            return tensor
        return tensor.to(weight.device, weight.dtype if tensor.is_floating_point() else None)

    torch.onnx.export(
        module,
        tuple(map(example, batch.values())),
        str(path),
        input_names=list(batch),
        output_names=output_names and list(output_names),
        verbose=False,
    )
