"""Exceptions. Each carries the runtime's code, and a refusal its site (SPEC §1)."""

import sys
from typing import Any

REFUSAL_CODES = frozenset(
    "malformed unsupported field_range model_mismatch geometry_mismatch too_large unproven "
    "overflow".split()
)


def printable(text: str) -> str:
    """Names come from a graph's file, and must not reach a terminal as commands to it."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


class Error(Exception):
    """Any failure of waiops. `site` is None unless it is a refusal."""

    def __init__(self, code: str, message: str, site: str | None = None) -> None:
        super().__init__(printable(f"{code} at {site}: {message}" if site else message))
        self.code = code
        self.message = message
        self.site = site

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, self.message, self.site), self.__dict__


class Refusal(Error, ValueError):
    """The graph or the arguments are not allowed. Every device gives the same code and site."""


class UsageError(Error, ValueError):
    """An argument of the wrong kind. The code is `usage`."""


class FileError(Error):
    """A file cannot be read or written, or a bundle is damaged. The code is `file`."""


class DeviceError(Error):
    """The code is `no_device`, `device_limit` or `device_failed`."""


class CompilerNotFound(Error):
    """The work needs the `waiops` program, and there is none. The code is `no_compiler`."""


class AccuracyError(Error):
    """An imported graph is too far from its model. The code is `inaccurate`."""


class ClampWarning(UserWarning):
    """Real values were outside the range that their input holds."""


_CLASSES: dict[str, type[Error]] = dict.fromkeys(REFUSAL_CODES, Refusal) | {
    "usage": UsageError,
    "file": FileError,
    "no_device": DeviceError,
    "device_limit": DeviceError,
    "device_failed": DeviceError,
    "no_compiler": CompilerNotFound,
    "inaccurate": AccuracyError,
}


def error(code: str, message: str, site: str | None = None) -> Error:
    """The exception for a code. The extension calls this too."""
    return _CLASSES.get(code, Error)(code, message, site or None)


def callers_level() -> int:
    """The `stacklevel` at which a warning names the line that called into this package."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level
