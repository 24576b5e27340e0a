"""Geometric means over rows of several result files. The built alloclab does the statistics."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from .errors import ReportError
from .model import FORMAT, Estimate, Result

# Each allocator's samples of one piece of work, with the reference first.
Samples = Mapping[str, Sequence[float]]


def _program() -> Path:
    build = os.environ.get("ALLOCLAB_BUILD", Path(__file__).resolve().parents[2] / "build")
    program = Path(build) / "bin/alloclab"
    if not program.exists():
        raise ReportError(f"{program} is missing: run scripts/build")
    return program


def mean_ratios(rows: Iterable[Samples]) -> dict[str, Estimate]:
    """Each allocator against the reference, over the rounds that every row has."""
    cases = [
        {"workload": f"row{n}", "allocator": name, "status": "ok", "samples": {"time_ns": values}}
        for n, row in enumerate(rows)
        for name, values in row.items()
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump({"format": FORMAT, "cases": cases}, file)
        file.flush()
        command = [str(_program()), "show", file.name, "--format=json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise ReportError(f"alloclab cannot take the means: {done.stderr.strip()}")
    return Result(json.loads(done.stdout)).overall()
