"""Every verdict and answer in FINDINGS.md follows the data: other results give another one."""

import json
import re
import subprocess

import pytest
from conftest import PROGRAM, ROOT

from alloclab_report import paper
from alloclab_report.model import Case
from alloclab_report.words import FAILS, HOLDS, PARTLY, TOO_CLOSE

RESULTS = ROOT / "results"


def change(result, metric, **wanted):
    """Applies a function to that metric's samples, in the cases that `wanted` selects."""

    def apply(stored, function):
        chosen = [each for each in stored["cases"] if Case(each).matches(wanted)]
        assert chosen, wanted
        for case in chosen:
            case["samples"][metric] = list(map(function, case["samples"][metric]))

    return result, apply


def scaled(result, metric, **wanted):
    name, apply = change(result, metric, **wanted)
    return name, lambda stored, factor: apply(stored, lambda value: value * factor)


def fixed(result, metric, **wanted):
    name, apply = change(result, metric, **wanted)
    return name, lambda stored, value: apply(stored, lambda _: value)


def ranked(result, metric, **wanted):
    """Each case gets its place in the file to a power: 0 levels them, and 1 and -1 are opposite."""

    def apply(stored, power):
        for place, case in enumerate(stored["cases"], 1):
            if Case(case).matches(wanted):
                case["samples"][metric] = [1e6 * place**power] * len(case["samples"][metric])

    return result, apply


def gate_rate(event, condition):
    def apply(stored, share):
        for row in stored["rates"]:
            if (row["tool"], row["condition"]) == ("gate", condition):
                row[event]["count"] = share * row[event]["of"]

    return "kept/calibration", apply


def tune_finds(stored, is_right):
    for search in stored["searches"].values():
        search["tune"]["chosen"] = search["best"] if is_right else None


def tune_claims(stored, chosen):
    for search in stored["searches"].values():
        search["chosen"] = chosen


def redis_gap(stored, gap):
    for row in stored["policies"]:
        row["store_hit_ratio"] = row["redis_hit_ratio"] + gap


def plants_found(stored, share):
    for row in stored["planted"]:
        row["moved"][row["heading"]] = share * row["planted"]


def replay_order(stored, power):
    ranked("", "time_ns", workload="exec")[1](stored, 1)
    ranked("", "time_ns", calls="real")[1](stored, power)


def sqlite_gains(stored, factor):
    for metric in ("time_ns", "minor_faults"):
        scaled("", metric, allocator="carved+prefix")[1](stored, factor)


def reach(stored, gap):
    for case in stored["cases"]:
        for metric, predicted in list(case["samples"].items()):
            if metric.startswith("predicted_reach"):
                found = metric.replace("predicted_reach", "reach_coldest")
                case["samples"][found] = [share + gap for share in predicted]


def pattern_winners(stored, factor):
    scaled("", "time_ns", allocator="glibc")[1](stored, 1e-4)
    scaled("", "time_ns", allocator="jemalloc", workload="churn")[1](stored, factor)


def hazards_of_glibc(stored, factor):
    for metric in ("time_ns", "resident_bytes"):
        scaled("", metric, name="glibc")[1](stored, factor)


def quarry_times(stored, factor):
    for case in stored["cases"]:
        for metric in {"time_ns", "cpu_ns"} & case["samples"].keys():
            if case["name"] == "quarry":
                case["samples"][metric] = [value * factor for value in case["samples"][metric]]


def quarry_memory(stored, factor):
    scaled("", "resident_bytes", name="quarry")[1](stored, factor)


def cold_floors(stored, factor):
    scaled("", "time_ns", name="ideal")[1](stored, factor)
    scaled("", "time_ns", workload="first-touch")[1](stored, factor)


EVERY_QUARRY_RESULT = paper.load_sections(["quarry-peers"])["quarry-peers"].needs
LESS = {0.01: HOLDS, 100: FAILS}
MORE = {0.01: FAILS, 100: HOLDS}
YES_IF_LESS = {0.01: "yes", 100: "no"}
NONE_IF_LESS = {0.01: "none", 100: "up to .*×"}
YES_IF_MORE = {0.01: "no", 100: "yes"}

# The section, words of the claim or question, how a result is altered, and for each amount of that,
# a pattern for the verdict.
# fmt: off
REVERSALS = [
    ("bulk-import", "Carving", scaled("bulk-import", "time_ns", name="carved"), LESS),
    ("first-query", "shared chunk", scaled("first-query", "minor_faults", name="carved"), LESS),
    ("first-read", "aligned region", scaled("first-read", "time_ns", name="carved"), LESS),
    ("first-read", "9 page faults", scaled("first-read", "minor_faults", name="carved"), LESS),
    ("accounting-cost", "slow", ranked("accounting-cost", "time_ns"), {-1: "no", 1: "yes, .*"}),
    ("size-layers", "adds 20%", fixed("size-bytes", "accounted_each_bytes", group="key"),
     {48: HOLDS, 56: FAILS}),
    ("size-layers", "as 112", fixed("size-bytes", "accounted_each_bytes", group="rounding"),
     {112: HOLDS, 100: FAILS}),
    ("ledger-contention", "17.8×", ranked("ledger-contention", "time_ns", group="counter"),
     {1: FAILS, -1: PARTLY, -40: HOLDS}),
    ("ledger-contention", "too few", scaled("ledger-contention", "time_ns", name="64"), MORE),
    ("ledger-contention", "shared counter",
     scaled("ledger-contention", "time_ns", name="jemalloc+shared"), MORE),
    ("ledger-contention", "one writer", scaled("ledger-contention", "time_ns", name="owned"),
     YES_IF_LESS),
    ("ledger-peak", "1,600", fixed("ledger-peak", "checks_per_allocation", group="throttle"),
     {1 / 1600: HOLDS, 1 / 100: FAILS}),
    ("induced-sharing", "apart", fixed("induced-sharing", "shared_line_ratio"),
     {0: "glibc, .*", 1: "none"}),
    ("tail-latency", "slowest call", ranked("tail-latency", "p999_ns"), {0: "no", 1: "yes, .*"}),
    ("real-engine", "38%", fixed("real-engine", "heap_percent", group="profiled"),
     {38: HOLDS, 9: FAILS}),
    ("real-engine", "survive", ("real-engine", sqlite_gains), {0.01: "yes|in part", 100: "no"}),
    ("patterns", "classic", ("patterns", pattern_winners), {1: "yes", 1e-8: "no"}),
    ("server-phases", "long-running", scaled("server-phases", "peak_rss_bytes", name="pooled"),
     LESS),
    ("handoff-growth", "keep growing", scaled("handoff-growth", "peak_rss_bytes", name="carved"),
     YES_IF_MORE),
    ("replay", "rank", ("replay", replay_order), {1: "yes", -1: "not reliably"}),
    ("eviction-samples", "coldest", ("eviction-reach", reach), {0: HOLDS, 0.1: FAILS}),
    ("redis-check", "real Redis", ("kept/redis-check", redis_gap), {0: "yes", 0.1: "no"}),
    ("maxmemory", "bound", fixed("maxmemory", "resident_over_ledger", group="fit"),
     {1: "yes", 1.2: "no"}),
    ("maxmemory", "overshoot", scaled("maxmemory", "overshoot_bytes", group="overshoot"), MORE),
    ("active-defrag", "hint enough", fixed("active-defrag", "fragmentation_after"),
     {1: HOLDS, 3: FAILS}),
    ("active-defrag", "bypass", fixed("defrag-controls", "fragmentation_after"),
     {1: FAILS, 4: HOLDS}),
    ("active-defrag", "leaves waste", fixed("defrag-controls", "fragmentation_after"),
     {1: FAILS, 1.3: HOLDS}),
    ("page-policies", "SIEVE", scaled("page-policies", "misses", policy="turso"), YES_IF_LESS),
    ("keys-or-pages", "more hits", fixed("keys-or-pages", "hit_ratio", workload="store"),
     {0.01: "pages", 0.99: "keys"}),
    ("calibration", "false alarms", gate_rate("alarm", "same"), {0: "yes", 1: "no"}),
    ("calibration", "catch", gate_rate("prompt_alarm", "slower"), {0: "no", 1: "yes"}),
    ("server-redis", "maxmemory", fixed("server-redis", "peak_total_bytes"),
     {5e7: FAILS, 2e8: HOLDS}),
    ("real-servers", "idle memory", ranked("server-redis", "idle_total_bytes"),
     {0: "yes for [12] .*|no", 9: "yes .*"}),
    ("explain-check", "planted", ("kept/explain-check", plants_found), {1: "yes", 0.7: "no"}),
    ("tuning", "best of 64", ("kept/tune-planted", tune_finds), {1: "yes", 0: "not reliably"}),
    ("tuning", "claim gains", ("kept/tune-null", tune_claims), {None: "no", "111": "yes"}),
    ("hazards", "ten times", ("hazards", hazards_of_glibc), {1e-3: "yes", 1e6: "no"}),
    ("hazards", "come back", fixed("kept/hazards-watch", "regained_bytes"), {0: "no", 1e8: "yes"}),
    ("quarry-peers", "on average", scaled("quarry-programs", "time_ns", name="quarry"),
     YES_IF_LESS),
    ("quarry-peers", "ever slower", (EVERY_QUARRY_RESULT, quarry_times), YES_IF_MORE),
    ("quarry-peers", "less memory", scaled("quarry-programs", "peak_total_bytes", name="quarry"),
     YES_IF_LESS),
    ("quarry-threads", "every threaded", (("quarry-threads", "kept/quarry-sweep"), quarry_times),
     YES_IF_LESS),
    ("quarry-scaling", "waiting", fixed("quarry-scaling", "share_waiting", name="times"),
     {0: "none", 0.1: "up to 10.00%"}),
    ("quarry-memory", "more memory", (("quarry-memory", "hazards"), quarry_memory), NONE_IF_LESS),
    ("quarry-memory", "more time", (("quarry-memory", "hazards"), quarry_times), NONE_IF_LESS),
    ("quarry-ablations", "owed to", scaled("quarry-ablations", "time_ns", name="no-prefault"),
     {0.01: "mostly huge pages", 100: "mostly pre-faulting"}),
    ("quarry-floors", "twice as fast", ("quarry-cold", cold_floors), {0.01: "perhaps", 100: "no"}),
    ("overhead", "hyperfine", scaled("overhead", "time_ns", name="alloclab"),
     {0.01: "no", 100: "yes, by .*%"}),
]
# fmt: on


def altered_results(folder, names, alter, amount):
    """All the results, with those named altered and then judged again by alloclab."""
    (folder / "kept").mkdir(parents=True)
    for path in RESULTS.rglob("*.json"):
        (folder / path.relative_to(RESULTS)).symlink_to(path)
    for name in [names] if isinstance(names, str) else names:
        path = folder / f"{name}.json"
        stored = json.loads(path.read_text())
        path.unlink()
        alter(stored, amount)
        path.write_text(json.dumps(stored))
        if "cases" in stored:
            path.write_bytes(subprocess.check_output([PROGRAM, "show", path, "--format", "json"]))
    return folder


@pytest.mark.parametrize(
    ("section", "words", "alteration", "verdicts"),
    REVERSALS,
    ids=[f"{section}: {words}" for section, words, *_ in REVERSALS],
)
def test_other_results_give_another_verdict(tmp_path, section, words, alteration, verdicts):
    given = set()
    for amount, expected in verdicts.items():
        results = altered_results(tmp_path / str(amount), *alteration, amount)
        (written,) = paper.write_sections(paper.load_sections([section]), results)
        (row,) = (row for row in written.page.rows if words in row.subject)
        assert re.fullmatch(expected, row.verdict), (amount, row)
        given.add(row.verdict)
    assert len(given) > 1


@pytest.fixture(scope="module")
def pages():
    written = paper.write_sections(paper.load_sections(paper.section_names()), RESULTS)
    return [each.page for each in written]


def test_an_average_that_changes_sides_by_round_is_too_close_to_call(tmp_path):
    def swing(stored, factor):
        for case in stored["cases"]:
            if case["name"] == "quarry":
                for metric in ("time_ns", "peak_total_bytes"):
                    values = enumerate(case["samples"][metric])
                    case["samples"][metric] = [each * factor ** (-1) ** n for n, each in values]

    results = altered_results(tmp_path, "quarry-programs", swing, 1000)
    (written,) = paper.write_sections(paper.load_sections(["quarry-peers"]), results)
    answers = [row.verdict for row in written.page.rows if "ever" not in row.subject]
    assert answers == [TOO_CLOSE] * 2


def test_no_verdict_lacks_a_reversal(pages):
    lacking = [
        (page.name, row.subject)
        for page in pages
        for row in page.rows
        if not any(page.name == name and words in row.subject for name, words, *_ in REVERSALS)
    ]
    assert lacking == []
