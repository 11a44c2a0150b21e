"""Refusals (SPEC §1)."""

from collections.abc import Iterator
from contextlib import contextmanager


class Refusal(Exception):
    def __init__(self, code: str, reason: str) -> None:
        super().__init__(f"{code}: {reason}")
        self.code = code
        self.site = ""


def require(condition: bool, code: str, reason: str) -> None:
    if not condition:
        raise Refusal(code, reason)


@contextmanager
def site(name: str) -> Iterator[None]:
    """Gives its site to a refusal raised inside. The outermost site wins."""
    try:
        yield
    except Refusal as refusal:
        refusal.site = name
        raise
