"""Measures into a staging folder, and replaces results/ and FINDINGS.md only if all went well."""

import argparse
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCUMENTS = ["FINDINGS.md", "README.md"]
QUICK_SECONDS = 2.5


def say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr)


def known_steps() -> dict[str, Path]:
    files = [*(ROOT / "experiments").glob("*.toml"), *(ROOT / "scripts/measure").iterdir()]
    return {file.stem: file for file in sorted(files) if file.is_file()}


def is_kept(name: str) -> bool:
    """Such an experiment is slow, and runs only when it is named."""
    return (ROOT / "results" / "kept" / f"{name}.json").exists()


def quick_rounds(results: Path, name: str, usual_seconds: float) -> int:
    """As many of its usual rounds as fit in its share of a quick run, which may be none."""
    stored = results / f"{name}.json"
    rounds: int = json.loads(stored.read_text()).get("planned_rounds", 1) if stored.exists() else 1
    # Checksums are learnt in an extra round.
    fitting = int((rounds + 1) * QUICK_SECONDS / usual_seconds) - 1
    return min(rounds, max(fitting, 0 if stored.exists() else 1))


def command_for(file: Path, rounds: int | None) -> list[str]:
    if file.suffix != ".toml":
        return [str(file), ".", *(["--quick"] if rounds else [])]
    fewer = [f"--rounds={rounds}"] if rounds else []
    output = f"{'kept/' if is_kept(file.stem) else ''}{file.stem}.json"
    return [str(ROOT / "build/bin/alloclab"), "run", file.stem, *fewer, "-o", output]


def measure(steps: dict[str, Path], results: Path, quick: bool) -> None:
    durations_file = results / "durations.json"
    durations = json.loads(durations_file.read_text()) if durations_file.exists() else {}
    expected = {name: max(0.1, durations.get(name, 10.0)) for name in steps}
    rounds: dict[str, int] = {}
    if quick:
        for name, file in steps.items():
            is_experiment = file.suffix == ".toml"
            rounds[name] = quick_rounds(results, name, expected[name]) if is_experiment else 1
        if slow := [name for name in steps if rounds[name] == 0]:
            say(f"Too slow for a quick run, so taken from results/: {', '.join(slow)}")
        expected = {name: min(expected[name], QUICK_SECONDS) for name in steps if rounds[name]}

    for done_count, name in enumerate(expected):
        left = sum(list(expected.values())[done_count:])
        say(f"[{done_count + 1}/{len(expected)}] {name} (about {left:.0f} s to go)")
        started = time.monotonic()
        command = command_for(steps[name], rounds.get(name))
        done = subprocess.run(command, cwd=results, stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            sys.stdout.buffer.write(done.stdout)
            sys.exit(f"{name} failed, so results/ and FINDINGS.md are as they were.")
        durations[name] = round(time.monotonic() - started, 1)
    kept = {name: durations[name] for name in known_steps() if name in durations}
    durations_file.write_text(json.dumps(kept, indent=0) + "\n")


def publish(staging: Path) -> None:
    (ROOT / "results").rename(staging / "replaced")
    for name in ["results", *DOCUMENTS]:
        shutil.move(staging / name, ROOT / name)


def main() -> None:
    steps = known_steps()
    parser = argparse.ArgumentParser(prog="scripts/reproduce")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in steps]:
        parser.error(f"unknown experiment {unknown[0]}. Valid choices: {', '.join(steps)}")

    staging = ROOT / "build" / ("quick" if options.quick else "staging")
    shutil.rmtree(staging, ignore_errors=True)
    (ROOT / "results").mkdir(exist_ok=True)
    shutil.copytree(ROOT / "results", staging / "results")
    names = options.names or [name for name in steps if not is_kept(name)]
    measure({name: steps[name] for name in names}, staging / "results", options.quick)

    # Copied only now, so that edits made while measuring survive.
    for name in DOCUMENTS:
        shutil.copy(ROOT / name, staging)
    render = [sys.executable, "-m", "alloclab_report", "findings", "results", "FINDINGS.md"]
    if subprocess.run(render, cwd=staging, check=False).returncode != 0:
        # The next run empties the staging folder.
        saved = staging.rename(staging.with_name(time.strftime("undrawn-%Y%m%d-%H%M%S")))
        sys.exit(f"Drawing failed, so FINDINGS.md is as it was. The new results are in {saved}.")
    if not options.quick:
        publish(staging)
    print(f"Wrote {(staging if options.quick else ROOT) / 'FINDINGS.md'}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Interrupted. results/ and FINDINGS.md are as they were.")
