# REQUIRES: full, python, tosa-tools
# RUN: env PYTHONPATH=%S/Inputs:%build/python %venv %s %build/lib/libwaiops_verify.so %tosa-verify
"""The same random calls to this library and to the TOSA project's. Verdicts may differ only as
docs/verify.md says."""

import math
import random
import sys
from collections import Counter

import numpy as np
import tvf
from cases import FORMATS, INF, NAN, config

SEED, CASES = 8, 2000
rng = random.Random(SEED)
ours, theirs = tvf.load(sys.argv[1]), tvf.load(sys.argv[2])
tally, unexplained = Counter(), []


def compare(kind, ref, bound, imp, settings, excuses=()):
    """`excuses` has the documented differences that apply, by our verdict."""
    mine = ours(ref, bound, imp, settings)
    if (entry := settings["tensors"]["t"])["mode"] == "ROUND":  # Their library has no such mode.
        settings = config("ULP", entry["data_type"], ulp_info={"ulp": 0.5})
    peer = theirs(ref, bound, imp, settings)
    if mine == peer:
        tally[kind, "both pass" if mine else "both fail"] += 1
    elif mine in excuses:
        tally[kind, excuses[mine]] += 1
    else:
        unexplained.append((mine, settings, [t and t.array.tolist() for t in (ref, bound, imp)]))


def rank_near_an_edge(form):
    edge = rng.choice([0, 1 << form.fraction_bits, form.infinity, rng.randrange(form.infinity)])
    binade = rng.randrange(form.infinity) >> form.fraction_bits << form.fraction_bits
    rank = rng.choice([edge, edge, binade]) + rng.randint(-4, 4)
    return rng.choice([-1, 1]) * min(rank, form.infinity - 1)


def pair(form):
    """A reference, and a result within a few values of it or else a special one."""
    rank = rank_near_an_edge(form)
    near = float(form.value(rank))
    reference = near + float(form.ulp(near)) * rng.choice([0, 0, 0.5, -0.5, rng.uniform(-1, 1)])
    if rng.random() < 0.1:
        reference = math.nextafter(reference, rng.choice([-INF, INF]))
    if rng.random() < 0.1:
        reference = rng.choice([NAN, INF, 0.0, 1e300, 1e-300, 5e-324]) * rng.choice([-1, 1])
    result = form.from_ranks([rank + rng.choice([0, 0, 1, -1, rng.randint(-7, 7)])])
    if rng.random() < 0.15:
        result = form.array([rng.choice([NAN, INF, 0.0, near]) * rng.choice([-1, 1])])
    return reference, result


def one_element(form, mode):
    reference, result = pair(form)
    ulps = {"ulp": rng.choice([0, 0.5, 1, 2, 5, round(rng.uniform(0, 6), 3)])}
    ulps |= rng.choice([{}, {}, {"ulp_lower": rng.choice([0, 1, 3])}])
    factors = {"n": rng.choice([1, 2, 3, 8, rng.randint(1, 300)])}
    info = {"ULP": {"ulp_info": ulps}, "REDUCE_PRODUCT": {"reduce_product_info": factors}}
    ref, imp = tvf.tensor(np.array([reference]), "FP64"), tvf.tensor(result, form.name)
    bound = tvf.tensor(np.array([rng.choice([1.0, 1.0, INF, NAN])]), "FP64")
    excuses = {}
    if mode == "FP_SPECIAL" and form.normal_max < abs(reference) < INF:
        if result == form.array([math.copysign(INF, reference)]):
            excuses[True] = "overflow to infinity"
    if mode in ("ULP", "ROUND") and 0 < abs(reference) < sys.float_info.min:
        excuses[False] = "subnormal in FP64"
    settings = config(mode, form.name, **info.get(mode, {}))
    bound = bound if mode == "FP_SPECIAL" else None
    compare(f"{mode} {form.name}", ref, bound, imp, settings, excuses)


def dot_product(form):
    """Errors whose size, spread and bias lie about the three limits."""
    arrays = np.random.default_rng(rng.getrandbits(32))
    count, ks = rng.choice([1, 7, 60, 600]), rng.choice([1, 2, 9, 40])
    scale = float(rng.choice([1, 1, 50, form.normal_min * 8, form.normal_max / 2]))
    bounds = arrays.uniform(0.5, 2, count) * scale
    references = arrays.uniform(-0.25, 0.25, count) * bounds
    units = np.maximum(bounds * float(form.epsilon) / 2, float(form.normal_min))
    spread = math.sqrt(1.6 * ks) * rng.choice([0.3, rng.uniform(0.5, 1.2)])
    bias = math.sqrt(16 * ks / count) * rng.choice([0, rng.uniform(-1.5, 1.5)])
    results = references + (arrays.uniform(-1.7, 1.7, count) * spread + bias) * units
    if rng.random() < 0.3:
        results[0] = references[0] + units[0] * 2 * ks * rng.uniform(0.9, 1.1)
    if rng.random() < 0.3:
        for array in references, bounds, results:
            array[-1] = rng.choice([array[-1], 0.0, NAN, INF])
    info = {"s": rng.randint(-1, 5), "ksb": ks}
    if (scale := rng.choice([None, None, 0, ks])) is not None:
        info |= {"abs_bound": 6 * scale, "variance_error_bound": 2.0 * scale}
    ref, bound = tvf.tensor(references, "FP64"), tvf.tensor(bounds, "FP64")
    settings = config("DOT_PRODUCT", form.name, dot_product_info=info)
    imp = tvf.tensor(form.array(results), form.name)
    compare(f"DOT_PRODUCT {form.name}", ref, bound, imp, settings)


def integers(name, dtype, bits):
    low, high = (0, 1) if name == "BOOL" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    values = np.array([rng.randint(low, high) for _ in range(12)]).reshape(3, 4)
    changed = values.copy()
    if rng.random() < 0.5:
        changed.flat[rng.randrange(12)] ^= 1 << rng.randrange(max(1, bits - 1))
    ref, imp = (tvf.tensor(array.astype(dtype), name) for array in (values, changed))
    compare(f"EXACT {name}", ref, None, imp, config("EXACT", name))


INTEGERS = [("BOOL", bool, 1), ("INT4", np.int8, 4), ("INT8", np.int8, 8)]
INTEGERS += [("INT16", np.int16, 16), ("INT32", np.int32, 32), ("INT48", np.int64, 48)]

print("seed", SEED)
with tvf.standard_error():
    for form in FORMATS:
        for _ in range(CASES):
            for mode in "EXACT", "ULP", "ROUND", "REDUCE_PRODUCT", "FP_SPECIAL":
                one_element(form, mode)
            dot_product(form)
    for kind in INTEGERS:
        for _ in range(CASES // 3):
            integers(*kind)

for (kind, outcome), count in sorted(tally.items()):
    print(f"{kind:20} {outcome:22} {count}")
print(tally.total(), "cases")
assert not unexplained, (len(unexplained), unexplained[:5])
for kind in {kind for kind, _ in tally}:
    assert min(tally[kind, "both pass"], tally[kind, "both fail"]) > CASES / 20, kind
