"""Neural graphs in exact integer arithmetic: the same bits on every device.

    model = waiops.load("decoder.wai")
    picture = model(latents)

The names in `__all__`, and the module `waiops.verify`, are public. The rest is internal.
"""

from ._builder import Builder, Node, Scalar
from ._bundle import Bundle, certificate, compile
from ._devices import DeviceInfo, devices
from ._errors import (
    AccuracyError,
    ClampWarning,
    CompilerNotFound,
    DeviceError,
    Error,
    FileError,
    Refusal,
    UsageError,
)
from ._graph import Certificate, Graph, OperatorBound, OutputBound
from ._import import import_model
from ._model import Model, Sequence, load
from ._program import find_program
from ._resident import Tensor
from ._runtime import version as __version__
from ._tensors import ScalarInfo, TensorInfo, digest
from ._torch import from_torch

__all__ = [
    "AccuracyError",
    "Builder",
    "Bundle",
    "Certificate",
    "ClampWarning",
    "CompilerNotFound",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "FileError",
    "Graph",
    "Model",
    "Node",
    "OperatorBound",
    "OutputBound",
    "Refusal",
    "Scalar",
    "ScalarInfo",
    "Sequence",
    "Tensor",
    "TensorInfo",
    "UsageError",
    "__version__",
    "certificate",
    "compile",
    "devices",
    "digest",
    "find_program",
    "from_torch",
    "import_model",
    "load",
]

# Tracebacks and pickles then show the public names, which stay when a module is renamed.
for _public in map(globals().get, __all__):
    if isinstance(_public, type):
        _public.__module__ = __name__
