"""What follows from the measurements: ratios, distances from the limits, and the targets."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any

from gpu_plan import A16, DOT, LAYERS, W16, WHOLE_MODELS

Json = dict[str, Any]


def divide(a: float | None, b: float | None) -> float | None:
    return a / b if a is not None and b else None


@dataclass(frozen=True)
class Target:
    text: str
    figures: dict[str, float | None]
    holds: Callable[[float], bool]

    def verdict(self) -> str:
        known = [figure for figure in self.figures.values() if figure is not None]
        if not all(map(self.holds, known)):
            return "missed"
        return "met" if len(known) == len(self.figures) else "not measured"

    def evidence(self) -> str:
        """The figures that miss, or else the span of them all."""
        known = {name: figure for name, figure in self.figures.items() if figure is not None}
        if misses := [f"{n} {f:.2f}".strip() for n, f in known.items() if not self.holds(f)]:
            return ", ".join(misses)
        if not known:
            return "-"
        least, most = min(known.values()), max(known.values())
        return f"{least:.2f}" if len(known) == 1 else f"{least:.2f} to {most:.2f}"


class Results:
    """A figure is None if it was not measured, or if its model gave the wrong bits."""

    def __init__(self, data: Json) -> None:
        self.limits: dict[str, float] = data["limits"]
        self.items: dict[str, Json] = data["items"]
        self.peers: dict[str, Json] = data["peers"]

    def digest(self, name: str) -> str:
        item = self.items[name]
        checked = ("check", "1080p") if item["expected_at_1080p"] else ("check",)
        digests = {item["runs"].get(run, {}).get("digest") for run in checked} - {None}
        if digests - {item["expected"]}:
            return "WRONG"
        return "-" if not digests else "1080p" if item["expected_at_1080p"] else "sample"

    def wrong(self) -> list[str]:
        return [name for name in self.items if self.digest(name) == "WRONG"]

    def failures(self) -> list[str]:
        runs = {f"{n} {size}": r for n, i in self.items.items() for size, r in i["runs"].items()}
        runs |= {f"peer {job}": run for job, run in self.peers.items()}
        return [f"{label}: {run['error']}" for label, run in runs.items() if "error" in run]

    def ours(self, name: str, key: str = "median_us", size: str = "1080p") -> Any:
        if name not in self.items or self.digest(name) == "WRONG":
            return None
        return self.items[name]["runs"].get(size, {}).get(key)

    def peer(self, name: str, key: str = "us") -> float | None:
        return self.peers.get(self.items[name]["twin"], {}).get(key) if name in self.items else None

    def int8_peer(self, name: str) -> float | None:
        return self.peers.get(f"int8:{name}", {}).get("us")

    def ratio(self, name: str, key: str = "us") -> float | None:
        return divide(self.peer(name, key), self.ours(name))

    def mean_ratio(self, names: Iterable[str]) -> float | None:
        ratios = [self.ratio(name) for name in names]
        return geometric_mean(filter(None, ratios)) if all(ratios) else None

    def memory(self, name: str) -> float | None:
        return divide(self.ours(name, "device_bytes"), self.peer(name, "peak_bytes"))

    def per_pixel(self, name: str, size: str) -> float | None:
        """The time for a pixel at that size, over the same at 1080p."""

        def time(at: str) -> float | None:
            pixels = math.prod(self.ours(name, "size", at) or [0])
            return divide(self.ours(name, "median_us", at), pixels)

        return divide(time(size), time("1080p"))

    def limit(self, name: str, kernel: Json) -> tuple[str, float]:
        """What bounds the kernel, and the microseconds that it would take at that limit."""
        unit = "matrix" if self.ours(name, "variant").startswith("vulkan-matrix") else "dot"
        operations = 2 * kernel["multiply_adds"]
        compute_us = operations / self.limits[f"{unit}_tops"] / 1e6
        memory_us = kernel["bytes_moved"] / self.limits["memory_gbs"] / 1e3
        return ("compute", compute_us) if compute_us > memory_us else ("memory", memory_us)

    def targets(self) -> list[Target]:
        def at_least(text: str, least: float, figures: dict[str, float | None]) -> Target:
            return Target(f"{text}: at least {least}", figures, lambda figure: figure >= least)

        def per_pixel(text: str, size: str) -> Target:
            figures = {name: self.per_pixel(name, size) for name in WHOLE_MODELS}
            text = f"time per pixel {text} over 1080p's: at most 1.15"
            return Target(text, figures, lambda figure: figure <= 1.15)

        def memory(text: str, names: Iterable[str]) -> Target:
            figures = {name: self.memory(name) for name in names}
            text = f"{text} device memory over the peer's: at most 2/3"
            return Target(text, figures, lambda figure: figure <= 2 / 3)

        mean = self.mean_ratio(WHOLE_MODELS)
        return [
            at_least("whole 8-bit models against fp16, geometric mean", 2.0, {"": mean}),
            at_least("each of them", 1.3, {name: self.ratio(name) for name in WHOLE_MODELS}),
            at_least("single layers against fp16", 1.1, {n: self.ratio(n) for n in LAYERS}),
            at_least("16-bit activations against fp16", 1.0, {"": self.ratio(A16)}),
            at_least("16-bit weights too, against fp32", 4.0, {"": self.ratio(W16, "fp32_us")}),
            at_least("vulkan-dot against fp32", 2.0, {"": self.ratio(DOT, "fp32_us")}),
            per_pixel("at 4K", "4k"),
            per_pixel("at odd sizes", "odd"),
            memory("8-bit models' and layers'", (*WHOLE_MODELS, *LAYERS)),
            memory("16-bit activations'", (A16,)),
        ]
