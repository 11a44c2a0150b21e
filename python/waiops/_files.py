"""Reading files, and writing them whole or not at all."""

import os
import secrets
from pathlib import Path

from ._errors import error

PathLike = str | os.PathLike[str]


def read(path: PathLike) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as cause:
        raise error("file", f"cannot read '{path}': {cause.strerror}") from cause


def write(path: PathLike, data: bytes) -> None:
    final = Path(os.path.realpath(path))
    draft = final.parent / f".waiops-{secrets.token_hex(8)}.tmp"
    try:
        if final.exists() and not final.is_file():  # A pipe or a device must not be replaced.
            final.write_bytes(data)
            return
        try:
            draft.write_bytes(data)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as cause:
        raise error("file", f"cannot write '{path}': {cause.strerror}") from cause
