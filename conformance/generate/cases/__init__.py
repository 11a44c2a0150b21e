"""The cases of the corpus. Each module lists its generators of vectors in FAMILIES."""

from collections.abc import Iterator

from reference.vectors import Vector

from . import (
    bad_decodes,
    bad_files,
    convolutions,
    elementwise,
    field_faults,
    matrices,
    moves,
    networks,
    reductions,
)


def all_vectors() -> Iterator[Vector]:
    operators = convolutions, matrices, elementwise, reductions, moves
    for module in *operators, networks, field_faults, bad_files, bad_decodes:
        for family in module.FAMILIES:
            yield from family()
