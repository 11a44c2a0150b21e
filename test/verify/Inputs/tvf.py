"""tvf_verify_data of any library, called as a client of the TOSA library calls it."""

import ctypes
import json
import os
import tempfile
from contextlib import contextmanager

TYPES = {"BF16": 0, "BOOL": 1, "FP16": 2, "FP32": 3, "INT16": 4, "INT32": 5, "INT48": 6}
TYPES |= {"INT4": 7, "INT8": 8, "FP64": 99}


# Written again here, so that a mistake in the package's own cannot hide one in the header.
class Tensor(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("shape", ctypes.POINTER(ctypes.c_int32)),
        ("rank", ctypes.c_int32),
        ("type", ctypes.c_int),
        ("data", ctypes.c_void_p),
        ("size", ctypes.c_size_t),
    ]


def tensor(array, type_name, **changes):
    shape = (ctypes.c_int32 * array.ndim)(*array.shape)
    made = Tensor(b"t", shape, array.ndim, TYPES[type_name], array.ctypes.data, array.nbytes)
    made.array = array
    for field, value in changes.items():
        setattr(made, field, value)
    return made


def load(path):
    function = ctypes.CDLL(path).tvf_verify_data
    function.argtypes = [ctypes.POINTER(Tensor)] * 3 + [ctypes.c_char_p]
    function.restype = ctypes.c_bool

    def call(ref, bound, imp, config):
        return function(ref, bound, imp, None if config is None else json.dumps(config).encode())

    return call


@contextmanager
def standard_error():
    """Collects what C code prints there in a file."""
    saved = os.dup(2)
    with tempfile.TemporaryFile("w+") as file:
        os.dup2(file.fileno(), 2)
        try:
            yield file
        finally:
            os.dup2(saved, 2)
            os.close(saved)
