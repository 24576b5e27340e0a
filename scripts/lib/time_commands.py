"""Wall time and peak memory of each command, at a usual size and at ten times that."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from alloclab_report import markdown, words
from alloclab_report.document import Document
from alloclab_report.section import credit

ROOT = Path(__file__).resolve().parents[2]
REPEATS = 3
TWO = "-a glibc -a quarry"
ALLOCATING = "perl -e 'my %h; for (1..$ARGV[0] / 2) { delete $h{$_ - 9999}; $h{$_} = 1 }' $N"
BUILDING = "perl -e '@a = map { [$_] } 1..50000'"
MAKE_SHARDS = f"""mkdir shards; for i in $(seq $N); do
  alloclab run query {TWO} --rounds 7 -p blocks=1..$N --shard $i/$N -o shards/$i.json; done"""
MAKE_RUNS = """mkdir runs; for i in $(seq $N); do
  sed 's/"commit":"/&'$i/ shards/1.json >runs/$i.json; done"""

# What is run, what grows, its usual size, a shell line that prepares, and the arguments to time.
# Later lines use the files of earlier ones.
JOBS = [
    ("--help", "", 0, "", "--help"),
    ("list", "", 0, "", "list"),
    ("run import, all defaults", "", 0, "", "run import"),
    (
        "run import, 2 allocators, 11 rounds",
        "rows",
        50_000,
        "",
        f"run import {TWO} --rounds 11 -p rows=$N",
    ),
    (
        "the same, from a CSV",
        "rows",
        50_000,
        "seq $N | sed 's/.*/&,name &,&.5,tag/' >t.csv",
        f"run import {TWO} --rounds 11 --input t.csv",
    ),
    ("run query, 2 allocators", "rounds", 200, "", f"run query {TWO} --rounds $N -o rounds.json"),
    (
        "run query, 7 rounds",
        "cases",
        100,
        "",
        f"run query {TWO} --rounds 7 -p blocks=1..$((N / 2)) -o cases.json",
    ),
    ("show", "cases", 100, "", "show cases.json"),
    ("show --format csv", "rounds", 200, "", "show rounds.json --format csv"),
    ("compare", "cases", 100, "", "compare cases.json cases.json"),
    ("rerun", "cases", 100, "", "rerun cases.json"),
    ("report", "cases", 100, "", "report cases.json -o report"),
    ("merge", "files", 20, MAKE_SHARDS, "merge shards/*.json -o merged.json"),
    ("trend", "files", 20, MAKE_RUNS, "trend runs -o trend"),
    (
        "gate import, a build against itself",
        "rows",
        50_000,
        "",
        "gate --base glibc --candidate glibc import -p rows=$N",
    ),
    ("exec true, 2 allocators", "rounds", 100, "", f"exec {TWO} --rounds $N -- true"),
    (
        "tune true, glibc with your own settings",
        "values",
        20,
        "",
        "tune -a glibc --only-settings --setting A=$(seq -s, $N) -- true",
    ),
    ("tune a Perl loop, all defaults", "s of budget", 3, "", f"tune --budget $N -- {BUILDING}"),
    (
        "explain a Perl loop, 1 round",
        "calls",
        1_000_000,
        "",
        f"explain -a glibc --rounds 1 -- {ALLOCATING}",
    ),
    ("record a Perl loop", "calls", 1_000_000, "", f"record -o t.trace -- {ALLOCATING}"),
    ("show TRACE", "calls", 1_000_000, "", "show t.trace"),
    (
        "run replay, 1 round",
        "calls",
        1_000_000,
        "",
        "run replay --input t.trace -a glibc --rounds 1",
    ),
    (
        "run page-cache, 1 round",
        "requests",
        1_000_000,
        "seq $N | cut -c 3- | sed 's/^/k/' >ids.txt",
        "run page-cache --input ids.txt --rounds 1",
    ),
    ("check", "", 0, "", "check -a quarry"),
    (
        "micro, 0.01 s a benchmark",
        "repetition",
        1,
        "",
        "micro -a quarry --benchmark_min_time=0.01 --benchmark_repetitions=$N",
    ),
]


def shell(line: str, folder: Path, size: int) -> None:
    path = f"{ROOT / 'build/bin'}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "N": str(size)}
    done = subprocess.run(["sh", "-c", line], cwd=folder, env=environment, capture_output=True)
    # The gate and compare may rightly be undecided.
    if done.returncode not in (0, 3):
        sys.exit(f"{line}\n{done.stderr.decode()}")


def timed(arguments: str, folder: Path, size: int) -> list[str]:
    runs = []
    for _ in range(REPEATS):
        started = time.monotonic_ns()
        # A child of this process would inherit its peak; a child of time(1) does not.
        shell(f"exec /usr/bin/time -q -f %M -o peak alloclab {arguments}", folder, size)
        runs.append((time.monotonic_ns() - started, int((folder / "peak").read_text()) * 1024))
    elapsed, peak = sorted(runs)[REPEATS // 2]
    return [words.duration(elapsed), words.size(peak)]


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as tenfold:
        for title, unit, size, preparation, arguments in JOBS:
            row = [title, f"{size:,} {unit}" if size else "–"]
            for folder, factor in [(Path(usual), 1), (Path(tenfold), 10)]:
                if size or factor == 1:
                    shell(preparation, folder, size * factor)
                    row += timed(arguments, folder, size * factor)
            rows.append(row + ["–"] * (6 - len(row)))
            print(*row, sep="  ", file=sys.stderr)
        machine = json.loads((Path(usual) / "cases.json").read_text())["machine"]

    header = ["command", "usual size", "time", "memory", "time at 10×", "memory at 10×"]
    page = Document(ROOT / "docs/reference/speed.md")
    page.fill("commands", f"{markdown.table(header, rows, 'll')}\n\nOn {credit(machine)}.")
    page.path.write_bytes(page.content())


if __name__ == "__main__":
    main()
