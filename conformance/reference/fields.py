"""Kinds of field. `read` is step 3 of loading (keys and types), and `check` is step 4 (ranges)."""

import re
from collections.abc import Callable
from copy import copy
from types import SimpleNamespace
from typing import Any

from .arithmetic import INT64, ROUNDINGS
from .container import Stored, integer
from .refusal import require


class Field:
    required = True
    default: Any = None

    def optional(self, default: Any = None) -> "Field":
        field = copy(self)
        field.required, field.default = False, default
        return field

    def read(self, raw: Any, stored: Stored) -> Any:
        raise NotImplementedError

    def check(self, value: Any) -> None:
        pass


class Json(Field):
    def __init__(self, kind: type) -> None:
        self.kind = kind

    def read(self, raw: Any, stored: Stored) -> Any:
        require(type(raw) is self.kind, "malformed", f"expected {self.kind.__name__}")
        return raw


class Name(Json):
    def __init__(self) -> None:
        super().__init__(str)

    def check(self, value: str) -> None:
        require(1 <= len(value.encode()) <= 256, "field_range", "a name is 1 to 256 bytes")


class Word(Json):
    def __init__(self, *choices: str) -> None:
        super().__init__(str)
        self.choices = choices

    def check(self, value: str) -> None:
        require(value in self.choices, "field_range", f"{value} is not among {self.choices}")


class Integer(Field):
    def __init__(self, lo: int = INT64.lo, hi: int = INT64.hi) -> None:
        self.lo, self.hi = lo, hi

    def read(self, raw: Any, stored: Stored) -> Any:
        if isinstance(raw, str) and re.fullmatch("-?[0-9]+", raw):
            return integer(raw)
        require(type(raw) is int, "malformed", "expected an integer")
        return raw

    def check(self, value: int) -> None:
        require(self.lo <= value <= self.hi, "field_range", "an integer out of range")


class IntegerOrScalar(Integer):
    """Its value is an int, or the name of a scalar."""

    def read(self, raw: Any, stored: Stored) -> Any:
        if isinstance(raw, dict):
            return Record({"scalar": Name()}).read(raw, stored).scalar
        return super().read(raw, stored)

    def check(self, value: Any) -> None:
        if isinstance(value, str):
            Name().check(value)
        else:
            super().check(value)


class List(Field):
    def __init__(self, item: Field, shortest: int = 0, longest: int = INT64.hi) -> None:
        self.item, self.shortest, self.longest = item, shortest, longest

    def read(self, raw: Any, stored: Stored) -> Any:
        return [self.item.read(item, stored) for item in Json(list).read(raw, stored)]

    def check(self, value: list[Any]) -> None:
        require(self.shortest <= len(value) <= self.longest, "field_range", "a list's length")
        for item in value:
            self.item.check(item)


class Packable(List):
    """A list that a packed file may store as a tensor."""

    def read(self, raw: Any, stored: Stored) -> Any:
        if not isinstance(raw, dict):
            return super().read(raw, stored)
        name = Record({"tensor": Json(str)}).read(raw, stored).tensor
        require(name in stored, "malformed", f"{name} is no integer tensor, or is named twice")
        return stored.pop(name)


class Record(Field):
    """An object with known keys, and a rule among their values."""

    def __init__(
        self, fields: dict[str, Field], rule: Callable[[Any], bool] = lambda _: True
    ) -> None:
        self.fields, self.rule = fields, rule

    def read(self, raw: Any, stored: Stored) -> Any:
        unknown = Json(dict).read(raw, stored).keys() - self.fields.keys()
        require(not unknown, "malformed", f"unknown keys {unknown}")
        values = {}
        for key, field in self.fields.items():
            require(key in raw or not field.required, "malformed", f"{key} is missing")
            values[key] = field.read(raw[key], stored) if key in raw else field.default
        return SimpleNamespace(**values)

    def check(self, value: Any) -> None:
        for key, field in self.fields.items():
            if getattr(value, key) is not None:
                field.check(getattr(value, key))
        require(self.rule(value), "field_range", "a rule among one object's fields")


def pair(lo: int, hi: int) -> List:
    return List(Integer(lo, hi), 2, 2)


MAX_SIDE = 2**26
MAX_CHANNELS = 65536

CHANNELS = Integer(1, MAX_CHANNELS)
SIDE = Integer(1, MAX_SIDE)
KERNEL = pair(1, 1024)
STEP = pair(1, MAX_SIDE).optional([1, 1])
PAD = List(Integer(0, MAX_SIDE), 4, 4)
GROUPS = Integer(1, 65536).optional(1)
SHIFT = Integer(0, 62)
BITS = Integer(0, 30)
ROUND = Word(*ROUNDINGS).optional("half_up")
FLAG = Json(bool).optional(False)
