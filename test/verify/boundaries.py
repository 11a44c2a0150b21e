# REQUIRES: python
# RUN: env PYTHONPATH=%S/Inputs:%build/python %venv %s
"""For each mode and float type, the last value that passes and the first that fails. Expectations
are worked out in fractions, from the specification's inequalities."""

import math
import random
import unittest
from fractions import Fraction

from cases import FORMATS, FP32, INF, NAN, TWO, judge

SEED = 20261225
HALF = Fraction(1, 2)
print("seed", SEED)


def references(form):
    """Each edge of the format, and random doubles across its range, with both signs."""
    rng = random.Random(SEED)
    least, step = form.value(1), form.epsilon
    chosen = [Fraction(1), 1 + step / 2, 1 + step / 4, 2 - step / 2, 2 - step, Fraction(3, 2)]
    chosen += [form.normal_min, form.normal_min + least, form.normal_min - least, least, least / 2]
    chosen += [40 * least, form.normal_max, form.value(form.infinity - 40)]
    for _ in range(12):
        rank = rng.randrange(1, form.infinity - 1)
        chosen.append(form.value(rank) + form.ulp(form.value(rank)) * rng.randrange(1024) / 1024)
    return chosen + [-reference for reference in chosen]


class Distances(unittest.TestCase):
    def check(self, form, mode, reference, outward, inward=None, **info):
        """The values on each side of both ends of the interval, and the zeros."""
        sign, size = (-1 if reference < 0 else 1), abs(reference)
        low, high = size - (outward if inward is None else inward), size + outward
        first = form.infinity if low > form.normal_max else form.ceiling(low)
        last = form.infinity if high > form.normal_max else form.floor(high)
        for rank in {first - 1, first, last, min(last + 1, form.infinity), 0}:
            expected = first <= rank <= last or (rank == 0 and low < form.normal_min)
            for value in [0.0, -0.0] if rank == 0 else [sign * form.value(rank)]:
                verdict = judge(form, mode, [reference], [value], **info)
                self.assertEqual(bool(verdict), expected, (info, reference, value, verdict))

    def test_exact(self):
        for form in FORMATS:
            for reference in references(form):
                self.check(form, "EXACT", reference, 0)

    def test_round(self):
        for form in FORMATS:
            for reference in references(form):
                self.check(form, "ROUND", reference, form.ulp(reference) / 2)

    def test_ulp(self):
        for form in FORMATS:
            for reference in references(form):
                unit = form.ulp(reference)
                for ulps in 0, HALF, 1, Fraction(7, 4), 5:
                    self.check(form, "ULP", reference, ulps * unit, ulp_info={"ulp": float(ulps)})
                cast = {"ulp": 0.5, "ulp_lower": 1}
                self.check(form, "ULP", reference, unit / 2, unit, ulp_info=cast)

    def test_reduce_product(self):
        for form in FORMATS:
            for reference in references(form):
                for n in 1, 2, 9, 100:
                    growth = (1 + form.epsilon / 2) ** n - 1
                    error = max(abs(reference), form.normal_min) * growth
                    info = {"reduce_product_info": {"n": n}}
                    self.check(form, "REDUCE_PRODUCT", reference, error, **info)
                info = {"dot_product_info": {"s": 0, "ks": n}}
                self.check(form, "REDUCE_PRODUCT", reference, error, **info)

    def test_the_last_reference_that_a_result_meets(self):
        """The boundary from the other side, to the last bit of a double."""
        for form in FORMATS:
            for mode, ulps in ("EXACT", 0), ("ROUND", HALF), ("ULP", 3):
                info = {"ulp_info": {"ulp": 3}}  # Which only ULP heeds.
                for side in -1, 1:
                    last = Fraction(3, 2) + side * ulps * form.epsilon
                    self.assertTrue(judge(form, mode, [last], [1.5], **info))
                    self.assertFalse(judge(form, mode, [last + side * TWO**-52], [1.5], **info))

    def test_overflow(self):
        for form in FORMATS:
            top, half = form.normal_max, form.ulp(form.normal_max) / 2
            bit = form.ulp(top) / form.epsilon * TWO**-52
            for sign in -1, 1:
                for reference, finite, infinite in [
                    (top - half, True, False),
                    (top - half + bit, True, True),
                    (top + half, True, True),
                    (top + half + bit, False, True),
                    (TWO**1000, False, True),
                    (INF, False, True),
                ]:
                    for value, expected in (top, finite), (INF, infinite), (-INF, False):
                        verdict = judge(form, "ROUND", [sign * reference], [sign * value])
                        self.assertEqual(bool(verdict), expected, (reference, value, verdict))

    def test_nan_and_zero(self):
        info = {"ulp_info": {"ulp": 4}, "reduce_product_info": {"n": 3}}
        for form in FORMATS:
            for mode in "EXACT", "ROUND", "ULP", "REDUCE_PRODUCT":
                for reference, value, expected in [
                    (NAN, NAN, True),
                    (NAN, -NAN, True),
                    (NAN, INF, False),
                    (NAN, 0.0, False),
                    (1.0, NAN, False),
                    (0.0, NAN, False),
                    (0.0, -0.0, True),
                    (-0.0, 0.0, True),
                    # Below a normal double there is no ULP, but a product still has a limit.
                    (0.0, form.value(1), mode == "REDUCE_PRODUCT"),
                    (0.0, form.value(2), False),
                    (TWO**-1023, form.value(1), mode == "REDUCE_PRODUCT"),
                    (TWO**-1022, form.value(1), mode in ("ULP", "REDUCE_PRODUCT")),
                    # An infinite product has an infinite limit.
                    (INF, 1.0, mode == "REDUCE_PRODUCT"),
                ]:
                    verdict = judge(form, mode, [reference], [value], **info)
                    self.assertEqual(bool(verdict), expected, (reference, value, verdict))

    def test_the_interval_ends_are_doubles(self):
        """The specification rounds `reference - limit` to a double, here out to a subnormal."""
        least, info = FP32.value(1), {"ulp_info": {"ulp": 1}}
        self.assertFalse(judge(FP32, "ULP", [least * TWO**-53], [-least], **info))
        self.assertTrue(judge(FP32, "ULP", [least * TWO**-54], [-least], **info))


class Special(unittest.TestCase):
    def test_kinds_and_signs(self):
        for form in FORMATS:
            least, top = form.value(1), form.normal_max
            past = math.nextafter(float(top), INF)
            for reference, value, expected in [
                (1.0, top, True),
                (1.0, INF, False),
                (1.0, least, True),
                (1.0, 0.0, True),
                (1.0, -0.0, False),
                (1.0, -least, False),
                (0.0, -0.0, True),
                (0.0, least, True),
                (0.0, -least, False),
                (top, INF, False),
                (past, INF, True),
                (past, -INF, False),
                (INF, INF, True),
                (INF, top, False),
                (INF, -INF, False),
                (INF, NAN, False),
                (1.0, NAN, False),
                (NAN, NAN, True),
                (NAN, INF, False),
            ]:
                for sign in -1, 1:
                    verdict = judge(form, "FP_SPECIAL", [sign * reference], [sign * value])
                    self.assertEqual(bool(verdict), expected, (sign, reference, value, verdict))

    def test_a_nan_bound_allows_a_nan(self):
        for form in FORMATS:
            self.assertTrue(judge(form, "FP_SPECIAL", [1.0], [NAN], [NAN]))
            self.assertFalse(judge(form, "FP_SPECIAL", [1.0], [NAN], [INF]))
            self.assertFalse(judge(form, "FP_SPECIAL", [1.0], [-1.0], [NAN]))


def dot(form, refs, imps, bounds, ks, s=0, **more):
    return judge(
        form, "DOT_PRODUCT", refs, imps, bounds, dot_product_info={"s": s, "ks": ks} | more
    )


def among_exact_results(form, reference, value, bound, ks, **more):
    """Enough other elements that the variance does not decide."""
    rest = [1.0] * 99
    return dot(form, [reference, *rest], [value, *rest], [bound, *rest], ks, **more)


class DotProduct(unittest.TestCase):
    def test_one_element(self):
        for form in FORMATS:
            pairs = [(Fraction(5, 4), Fraction(3)), (Fraction(-77, 8), Fraction(100))]
            pairs += [(form.normal_min * 3, form.normal_min * 4), (Fraction(0), Fraction(1))]
            for reference, bound in pairs:
                unit = max(bound * form.epsilon / 2, form.normal_min)
                for ks, more in (1, {}), (9, {}), (4, {"abs_bound": 24}):
                    error = more.get("abs_bound", 2 * ks) * unit
                    first, last = form.ceiling(reference - error), form.floor(reference + error)
                    for rank in first - 1, first, last, last + 1:
                        value = form.value(rank)
                        verdict = among_exact_results(form, reference, value, bound, ks, **more)
                        self.assertEqual(bool(verdict), first <= rank <= last, verdict)

    def sweep(self, form, sizes, signs, ks, complies, complaint, **more):
        """The errors are fixed but for the last, which grows value by value."""
        # With a bound of 2, a unit is the distance between values from 1 to 2.
        middle, unit = Fraction(3, 2), form.epsilon
        verdicts = []
        for last in range(2 * ks + 1):
            errors = [sign * size for sign, size in zip(signs, [*sizes, last], strict=True)]
            imps = [middle + error * unit for error in errors]
            verdict = dot(form, [middle] * len(imps), imps, [2] * len(imps), ks, **more)
            self.assertEqual(bool(verdict), complies(errors), (errors, verdict))
            self.assertTrue(verdict or complaint in verdict.message, verdict)
            verdicts.append(bool(verdict))
        return verdicts

    def test_variance(self):
        for form in FORMATS:
            for limit, more in (Fraction(8, 5) * 5, {}), (9, {"variance_error_bound": 9}):

                def complies(errors, limit=limit):
                    return sum(error**2 for error in errors) <= limit * len(errors)

                # With the limit 8, a last error of 4 meets it exactly: 64 = 8 × 8.
                sizes, signs = [4, 4, 4, 0, 0, 0, 0], [1, -1] * 4
                verdicts = self.sweep(form, sizes, signs, 5, complies, "variance", **more)
                self.assertEqual(verdicts, [True] * 5 + [False] * 6)

    def test_bias(self):
        def unbiased(errors):
            return sum(errors) ** 2 <= 10 * Fraction(8, 5) * 5 * len(errors)

        # A last error of 2 meets the limit exactly: 40² = 10 × 8 × 20.
        for form in FORMATS:
            for sign in -1, 1:
                for s in range(-1, 6):
                    rule = unbiased if s >= 3 else lambda errors: errors[-1] ** 2 + 76 <= 160
                    complaint = "bias" if s >= 3 else "variance"
                    verdicts = self.sweep(form, [2] * 19, [sign] * 20, 5, rule, complaint, s=s)
                    self.assertEqual(sum(verdicts), 3 if s >= 3 else 10)

    def test_a_sum_that_could_overflow_has_no_limit(self):
        for form in FORMATS:
            rounds_to_infinity = form.normal_max + form.ulp(form.normal_max) / 2
            # The product below is formed in double precision, so its last bit is left alone.
            edge = float(rounds_to_infinity / (1 + 2 * 8 * form.epsilon / 2))
            above, below = edge + 2 * math.ulp(edge), edge - 2 * math.ulp(edge)
            for value in INF, NAN, -form.normal_max:
                self.assertTrue(dot(form, [1.0], [value], [above], 8))
                self.assertFalse(dot(form, [1.0], [value], [below], 8))

    def test_nan_and_zero(self):
        for form in FORMATS:
            for reference, value, bound, expected in [
                (NAN, NAN, 1.0, True),
                (NAN, 1.0, NAN, False),
                (NAN, 1.0, INF, False),
                (1.0, NAN, 1.0, False),
                (1.0, NAN, NAN, True),
                (1.0, -7.0, INF, True),
                (0.0, -0.0, 0.0, True),
                (0.0, form.value(1), 0.0, False),
                (TWO**-1074, 0.0, 0.0, False),
            ]:
                verdict = among_exact_results(form, reference, value, bound, 4)
                self.assertEqual(bool(verdict), expected, (reference, value, bound, verdict))


unittest.main()
