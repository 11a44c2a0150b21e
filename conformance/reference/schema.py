"""Steps 2 to 5 of loading: the format, keys, types, ranges and counts (SPEC §2, §5)."""

from typing import Any

from .container import Stored
from .fields import CHANNELS, SIDE, Field, Integer, Json, List, Name, Record, pair
from .operators import OPERATORS
from .refusal import require, site

RECORDS = {
    name: Record(
        {"op": Json(str), "in": List(Name()), "out": List(Name())} | kind.fields, kind.consistent
    )
    for name, kind in OPERATORS.items()
}


class AnyOperator(Field):
    def read(self, raw: Any, stored: Stored) -> Any:
        name = Json(str).read(Json(dict).read(raw, stored).get("op"), stored)
        return RECORDS[name].read(raw, stored)

    def check(self, value: Any) -> None:
        RECORDS[value.op].check(value)


def ranged(**fields: Field) -> Record:
    common = {"name": Name(), "lo": Integer(), "hi": Integer()}
    return Record(common | fields, lambda f: f.lo <= f.hi)


STATE = Record(
    {
        "next": Name(),
        "like": Name(),
        "scale": pair(1, 2**16).optional([1, 1]),
        "init": Integer().optional(0),
    }
)
INPUT = ranged(
    channels=CHANNELS, max_h=SIDE.optional(), max_w=SIDE.optional(), state=STATE.optional()
)
GRAPH = Record(
    {
        "format": Json(str),
        "max_elems": Integer(1, 2**32).optional(2**26),
        "inputs": List(INPUT, 1),
        "scalars": List(ranged()).optional([]),
        "ops": List(AnyOperator()),
        "outputs": List(Name(), 1),
        "meta": Json(dict).optional(),
    }
)


def read_document(raw: Any, stored: Stored) -> Any:
    """The file's keys as attributes, with defaults filled in and tensors read."""
    with site("load:2"):
        version = Json(str).read(Json(dict).read(raw, stored).get("format"), stored)
        require(version == "waiops/1", "unsupported", f"the format is {version}")
    with site("load:3"):
        for op in raw["ops"] if isinstance(raw.get("ops"), list) else []:
            if isinstance(op, dict) and isinstance(op.get("op"), str):
                require(op["op"] in OPERATORS, "unsupported", f"no operator {op['op']}")
        document = GRAPH.read(raw, stored)
    with site("load:4"):
        GRAPH.check(document)
    with site("load:5"):
        for items in document.inputs, document.scalars, document.ops, document.outputs:
            require(len(items) <= 65536, "too_large", "more than 65536 of one kind")
    return document
