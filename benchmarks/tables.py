"""Markdown tables, and the line that says what they were measured on."""

import os
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path


def print_hardware() -> None:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    packages = (f"{name} {version(name)}" for name in ("dalsegno", "numpy", "onnxruntime"))
    print(
        f"{next(names, platform.machine())}, {len(os.sched_getaffinity(0))} cores; "
        f"Python {platform.python_version()}, {', '.join(packages)}"
    )


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
