"""Results as Markdown tables, for the terminal and the manual, and as a bar chart."""

import math
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

from gpu_plan import A16, DOT, LAYERS, UNTUNED, W16, WHOLE_MODELS, BenchError, write_atomically
from gpu_results import Results, divide

GROUPS = {
    "Whole models": WHOLE_MODELS,
    "Untuned networks": UNTUNED,
    "Single layers": LAYERS,
    "16-bit activations": (A16,),
}


def figure(value: float | None, spelling: str = ".1f") -> str:
    return "-" if value is None else format(value, spelling)


def plain(text: str) -> str:
    """Text that stays text in Markdown, whatever a driver or a graph calls things."""
    return re.sub(r"([\\`*|\[\]<&]|\b_|_\b)", r"\\\1", " ".join(text.split()))


def table(head: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Columns after the first `text_columns` are aligned to the right."""
    cells = [[plain(cell) for cell in row] for row in (head, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * (w - 1) + "-:"[i >= text_columns] for i, w in enumerate(widths)])

    def line(row: list[str]) -> str:
        padded = ((c.ljust if i < text_columns else c.rjust)(widths[i]) for i, c in enumerate(row))
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line, cells))


def machine(results: Results) -> str:
    parts = [results.ours(name, key) for name in results.items for key in ("device", "driver")]
    parts += [peer.get("versions") for peer in results.peers.values()]
    return "; ".join(dict.fromkeys(filter(None, parts)))


def speed(results: Results) -> str:
    rows = [
        [
            name,
            "x".join(map(str, results.ours(name, "size") or "-")),
            results.digest(name),
            figure(results.ours(name)),
            figure(results.peer(name)),
            figure(results.ratio(name), ".2f"),
            figure(results.peer(name, "fp32_us"), ".0f"),
            figure(results.ratio(name, "fp32_us"), ".1f"),
            figure(results.ours(name, "end_to_end_us"), ".0f"),
        ]
        for name in results.items
    ]
    head = ["model", "input", "digest", "waiops us", "fp16 us", "ratio", "fp32 us", "ratio"]
    whole, untuned = (figure(results.mean_ratio(g), ".2f") for g in (WHOLE_MODELS, UNTUNED))
    return (
        f"Measured on {plain(machine(results))}.\n\n"
        f"{table([*head, 'host to host us'], rows, 3)}\n\n"
        f"Geometric mean against fp16: {whole} for the six whole 8-bit models, "
        f"{untuned} for the untuned networks."
    )


def int8(results: Results) -> str:
    rows = []
    for name in filter(results.items.__contains__, LAYERS):
        ours, theirs = results.ours(name), results.int8_peer(name)
        rows.append([name, figure(ours), figure(theirs), figure(divide(theirs, ours), ".2f")])
    return table(["layer", "waiops us", "cuDNN int8 us", "ratio"], rows)


def memory(results: Results) -> str:
    rows = [
        [
            name,
            figure(divide(results.ours(name, "device_bytes"), 1e6)),
            figure(divide(results.peer(name, "peak_bytes"), 1e6)),
            figure(results.memory(name), ".2f"),
        ]
        for name in results.items
    ]
    return table(["model", "waiops MB", "fp16 MB", "waiops over fp16"], rows)


def sizes(results: Results) -> str:
    rows = []
    for name in filter(results.items.__contains__, WHOLE_MODELS):
        rows.append([name])
        for size in "4k", "odd":
            rows[-1] += [
                "x".join(map(str, results.ours(name, "size", size) or "-")),
                figure(results.ours(name, size=size)),
                figure(results.per_pixel(name, size), ".2f"),
            ]
    return table(["model", "4K input", "us", "per pixel", "odd input", "us", "per pixel"], rows)


def kernels(results: Results) -> str:
    rows = []
    for name in results.items:
        timed = results.ours(name, "kernels") or []
        total_us = sum(kernel["median_us"] for kernel in timed)
        for kernel in timed:
            bound, least_us = results.limit(name, kernel)
            us = kernel["median_us"]
            share, reached = (
                figure(f, ".0%") for f in (divide(us, total_us), divide(least_us, us))
            )
            label = name if kernel is timed[0] else ""
            rows.append([label, kernel["name"], bound, figure(us), share, reached])
    return (
        "Limits: {matrix_tops:g} TOP/s in matrices, {dot_tops:g} TOP/s in packed dot products, "
        "{memory_gbs:g} GB/s.\n\n".format_map(results.limits)
    ) + table(["model", "kernel", "limit", "us", "share", "of the limit"], rows, 3)


def targets(results: Results) -> str:
    rows = [[target.verdict(), target.text, target.evidence()] for target in results.targets()]
    return table(["verdict", "target", "measured"], rows, 3)


SECTIONS = {part.__name__: part for part in (kernels, sizes, memory, int8, speed, targets)}


def summary(results: Results) -> str:
    faults = [f"FAILED {failure}" for failure in results.failures()]
    faults += [f"WRONG DIGEST {name}" for name in results.wrong()]
    *tables, verdicts = (section(results) for section in SECTIONS.values())
    return "\n\n".join(filter(None, [*tables, "\n".join(faults), verdicts]))


def chart(results: Results) -> str:
    """Each ratio against fp16 as a bar, on one axis from zero."""
    left, span, width, top, pitch = 190, 500, 760, 60, 24
    ratios = {n: r for n in results.items if n not in (W16, DOT) and (r := results.ratio(n))}
    end = max(2, math.ceil(max(ratios.values(), default=0)))

    def text(x: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{x:.1f}" y="{y}"{style and " " + style}>{escape(words)}</text>'

    bars, y = [], top
    for group, names in GROUPS.items():
        if not (present := [name for name in names if name in ratios]):
            continue
        bars.append(text(16, y + 18, group, 'font-weight="bold"'))
        y += pitch
        for name in present:
            length = span * ratios[name] / end
            colour = "#2563a8" if ratios[name] >= 1 else "#c2622d"
            bars += [
                text(28, y + 16, name),
                f'<rect x="{left}" y="{y + 3}" width="{length:.1f}" height="18" fill="{colour}"/>',
                text(left + length + 6, y + 16, f"{ratios[name]:.2f}×"),
            ]
            y += pitch
    axis = []
    for tick in sorted({1, *range(0, end + 1, math.ceil(end / 8))}):
        x = left + span * tick / end
        stroke = 'stroke="#555" stroke-dasharray="4 3"' if tick == 1 else 'stroke="#ddd"'
        axis.append(f'<line x1="{x:.1f}" y1="{top}" x2="{x:.1f}" y2="{y + 6}" {stroke}/>')
        axis.append(text(x, y + 22, "fp16" if tick == 1 else f"{tick}×", 'text-anchor="middle"'))
    title = "Speed of exact integer decoding against PyTorch fp16, at 1080p"
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y + 36}" role="img" '
        f'viewBox="0 0 {width} {y + 36}" font-family="sans-serif" font-size="13" fill="#222">',
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(16, 26, title, 'font-size="16" font-weight="bold"'),
        text(16, 45, " ".join(machine(results).split()), 'font-size="11" fill="#555"'),
        *axis,
        *bars,
        "</svg>\n",
    ])  # fmt: skip


def update_manual(results: Results, page: Path) -> None:
    """Rewrites what lies between `<!-- gpu:NAME -->` and `<!-- /gpu:NAME -->`, and the chart."""
    text = page.read_text(encoding="utf-8")
    picture = page.with_suffix(".svg")
    bodies = {name: section(results) for name, section in SECTIONS.items()}
    bodies["chart"] = f"![Each model's speed against PyTorch fp16]({picture.name})"
    for name, body in bodies.items():
        before, opening, rest = text.partition(f"<!-- gpu:{name} -->")
        _, closing, after = rest.partition(f"<!-- /gpu:{name} -->")
        if not closing:
            raise BenchError(f"{page} lacks the markers of gpu:{name}")
        text = f"{before}{opening}\n\n{body}\n\n{closing}{after}"
    write_atomically(picture, chart(results))
    write_atomically(page, text)
