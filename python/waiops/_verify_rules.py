"""Which accuracy rule TOSA 1.0 gives each operator."""

import math
from operator import index
from typing import Any

_INTEGERS = ("BOOL", "INT4", "INT8", "INT16", "INT32", "INT48")
_FRACTION_BITS = {"FP16": 10, "BF16": 7, "FP32": 23}

_NEVER_FLOAT = """
    ARGMAX ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_NOT BITWISE_OR BITWISE_XOR CLZ EQUAL GREATER
    GREATER_EQUAL INTDIV LOGICAL_AND LOGICAL_LEFT_SHIFT LOGICAL_NOT LOGICAL_OR LOGICAL_RIGHT_SHIFT
    LOGICAL_XOR REDUCE_ALL REDUCE_ANY RESCALE TABLE""".split()
_ALWAYS_FLOAT = """
    CEIL COS ERF EXP FFT2D FLOOR LOG POW RECIPROCAL REDUCE_PRODUCT RFFT2D RSQRT SIGMOID SIN
    TANH""".split()

_EXACT = """
    ABS CLAMP CONCAT CONST GATHER IDENTITY MAXIMUM MAX_POOL2D MINIMUM NEGATE PAD REDUCE_MAX
    REDUCE_MIN RESHAPE REVERSE SCATTER SELECT SLICE TILE TRANSPOSE VARIABLE_READ""".split()
_ULPS: dict[str, dict[str, float]] = {
    **{name: {"ulp": 0.5} for name in ("ADD", "SUB", "MUL", "CEIL", "FLOOR")},
    "RECIPROCAL": {"ulp": 1},
    "RSQRT": {"ulp": 2},
    "ERF": {"ulp": 5},
    "CAST": {"ulp": 0.5},
}
_CONVOLUTIONS = ("CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "TRANSPOSE_CONV2D")
_DOT_PRODUCTS = (*_CONVOLUTIONS, "AVG_POOL2D", "FFT2D", "MATMUL", "REDUCE_SUM", "RFFT2D")
_OPERATORS = {*_NEVER_FLOAT, *_ALWAYS_FLOAT, *_EXACT, *_ULPS, *_DOT_PRODUCTS, "RESIZE"}


def _size(operator: str, ks: int | None, meaning: str) -> int:
    if ks is None or not 1 <= index(ks) < 2**31 - 1:
        raise ValueError(f"ks is {ks}; {operator} needs the number of {meaning}, at least 1")
    return index(ks)


def _dot_product(
    operator: str, data_type: str, ks: int | None, test_set: int, acc_type: str, bias: bool
) -> dict[str, int]:
    spare_bits = _FRACTION_BITS.get(acc_type, 0) - _FRACTION_BITS[data_type]
    if spare_bits < 0:
        raise ValueError(f"acc_type is {acc_type}; it must be a float as precise as {data_type}")
    if not -1 <= index(test_set) <= 5:
        raise ValueError(f"test_set is {test_set}; it must be from 0 to 5, or -1 for other data")
    if bias and operator not in _CONVOLUTIONS:
        raise ValueError(f"{operator} has no bias")
    size = _size(operator, ks, "products in one sum")
    return {"s": index(test_set), "ks": math.ceil(size / 2 ** (spare_bits / 2)) + bool(bias)}


def config_for(
    operator: str,
    data_type: str,
    *,
    name: str = "output",
    ks: int | None = None,
    test_set: int = -1,
    acc_type: str | None = None,
    bias: bool = False,
    input_type: str | None = None,
    nearest: bool = False,
) -> dict[str, Any]:
    """The config that holds the result `name`, of `data_type`, to a TOSA 1.0 operator's rule.

    Operators and types are named as in the specification, in either case: "CONV2D", "fp16".
    The rest matters only to floating-point results:

    ks          the products in one sum of a dot product, or the factors of REDUCE_PRODUCT
    test_set    which of TOSA's dot-product test sets gave the data, or -1 for none
    acc_type    a dot product's accumulator; by default `data_type`
    bias        whether a convolution's bias has an element that is not zero
    input_type  what CAST casts from; by default a float, which may be rounded toward zero
    nearest     whether RESIZE takes the nearest neighbour

    Raises ValueError for an operator whose limit depends on its inputs' values, which no mode of
    the verifier expresses: COS, EXP, LOG, POW, SIGMOID, SIN, TANH and bilinear RESIZE.
    """
    operator, data_type = operator.upper().removeprefix("TOSA."), data_type.upper()
    input_type = (input_type or data_type).upper()
    if operator not in _OPERATORS:
        raise ValueError(f"{operator!r} is not a TOSA 1.0 operator that computes a tensor")
    for given in data_type, input_type:
        if given not in (known := [*_INTEGERS, *_FRACTION_BITS]):
            raise ValueError(f"{given!r} is an unknown type; the types are {', '.join(known)}")
    if operator in (_ALWAYS_FLOAT if data_type in _INTEGERS else _NEVER_FLOAT):
        raise ValueError(f"the result of {operator} is never {data_type}")

    entry: dict[str, Any] = {"mode": "EXACT", "data_type": data_type}
    if data_type in _INTEGERS or operator in _EXACT or (operator == "RESIZE" and nearest):
        pass
    elif operator in _ULPS:
        truncates = operator == "CAST" and input_type not in _INTEGERS
        info = _ULPS[operator] | ({"ulp_lower": 1} if truncates else {})
        entry |= {"mode": "ULP", "ulp_info": info}
    elif operator in _DOT_PRODUCTS:
        accumulator = (acc_type or data_type).upper()
        sizes = _dot_product(operator, data_type, ks, test_set, accumulator, bias)
        entry |= {"mode": "DOT_PRODUCT", "dot_product_info": sizes}
    elif operator == "REDUCE_PRODUCT":
        entry |= {"mode": operator, "reduce_product_info": {"n": _size(operator, ks, "factors")}}
    else:
        raise ValueError(
            f"TOSA's limit for {operator} in {data_type} depends on the inputs' values, "
            "which no mode of this verifier expresses"
        )
    return {"version": "0.1", "tensors": {name: entry}}
