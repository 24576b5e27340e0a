"""Declared metrics, the recommendation and the worst multiples, from results made to order."""

import json

import jsonschema
import pytest
from made_results import chart_texts, made_case, save_result, text_of

RATE = {"name": "rate", "role": "judged", "better": "higher", "unit": "requests/s"}
IDLE = {"name": "idle", "role": "judged", "unit": "bytes", "noise_floor": 1024, "label": "at rest"}


def served(allocator, rate, idle=2**20, **more):
    samples = {"rate": [rate + n for n in range(9)], "idle": [idle] * 9}
    return made_case(allocator, 1000, metrics=[RATE, IDLE], samples=samples, **more)


def failed(allocator, **more):
    return made_case(allocator, 1, status="failed", error="crashed", **more)


@pytest.fixture
def judged(alloclab, tmp_path, root):
    def judge(*cases):
        save_result(tmp_path / "r.json", list(cases))
        result = json.loads(alloclab("show", "r.json", "--format", "json").stdout)
        jsonschema.validate(result, json.loads((root / "docs/result.schema.json").read_text()))
        return result

    return judge


def test_one_declaration_reaches_every_output(alloclab, tmp_path, judged):
    result = judged(served("slow", 1000), served("quick", 2000, 2**21))
    assert result["recommendation"]["allocator"] == "quick"
    assert result["groups"][0]["verdicts"]["idle"]["best"] == "slow"

    def shown(kind):
        return alloclab("show", "r.json", "--format", kind).stdout

    table = shown("table")
    assert table.index("\n  quick") < table.index("\n  slow")
    assert "Rate: quick is highest" in table and "At rest: slow is leanest" in table
    assert "2 MiB" in table and "except for rate" in table
    assert "rate" in shown("csv").splitlines()[0].split(",")
    assert "rate" in shown("bencher")
    tracked = {each["name"]: each["value"] for each in json.loads(shown("gh-action"))}
    assert tracked["work on quick: 1/rate"] == 1 / 2004

    alloclab("report", "r.json", "-o", "out")
    page = tmp_path / "out/index.html"
    assert text_of(page, "highest-0").startswith("Highest: rate quick 2,004")
    assert text_of(page, "leanest").startswith("Leanest: at rest slow 1 MiB")
    (chart,) = (tmp_path / "out").glob("rate-against*.svg")
    assert {"rate", "at rest"} <= set(chart_texts(chart))


@pytest.mark.parametrize(("rate", "status"), [(700, 1), (1000, 0), (1500, 0)])
def test_a_fall_in_a_rate_is_the_regression(alloclab, tmp_path, rate, status):
    save_result(tmp_path / "old.json", [served("a", 1000)])
    save_result(tmp_path / "new.json", [served("a", rate)])
    alloclab("compare", "old.json", "new.json", status=status)


def test_named_metrics_replace_the_declared_ones(alloclab, tmp_path):
    save_result(tmp_path / "old.json", [served("a", 1000)])
    save_result(tmp_path / "new.json", [served("a", 1000, 2**21)])
    both = ("compare", "old.json", "new.json")
    alloclab(*both, status=1)
    assert "at rest" not in alloclab(*both, "--metric", "rate").stdout
    missing = alloclab(*both, "--metric", "rate", "--metric", "idel", status=1).stdout
    assert "no metric idel" in missing and "idle" in missing


def test_the_gate_guards_the_tail(alloclab, test_library):
    sides = ("--base", test_library("malloc_plain"), "--candidate", test_library("malloc_slow"))
    for options, row in [((), "p99.9"), (("--metric", "max_ns"), "max")]:
        done = alloclab("gate", *sides, "query", "--latency", *options, status=1)
        (line,) = (each for each in done.stdout.splitlines() if each.endswith("  regressed"))
        assert line.split()[0] == row


def test_the_recommendation_rests_on_where_allocators_met(judged):
    """`narrow` wins more comparisons, but only ones that `plain` did not enter."""
    cases = [made_case("plain", 370), made_case("narrow", 1000), made_case("other", 2000)]
    for work in "abc":
        cases += [made_case("narrow", 100, workload=work), made_case("other", 200, workload=work)]
    recommendation = judged(*cases)["recommendation"]
    assert recommendation["allocator"] == "plain"
    assert recommendation["ratios"]["narrow"]["median"] == pytest.approx(0.37, abs=0.01)


def test_nothing_is_recommended_without_proof(judged):
    close = [made_case("a", [90, 110] * 4 + [90]), made_case("b", [100] * 9)]
    few = [made_case("a", 100, rounds=5), made_case("b", 200, rounds=5)]
    strangers = [
        made_case(name, time, workload=work)
        for work, name, time in [("x", "a", 100), ("x", "b", 200), ("y", "c", 100), ("y", "d", 200)]
    ]
    for cases in (close, few, strangers, [made_case("a", 100), failed("b")]):
        assert judged(*cases)["recommendation"] is None


def test_one_that_failed_anywhere_is_never_recommended(alloclab, tmp_path, judged):
    wins = [made_case("a", 100), made_case("b", 200, environment={"K": "1"}), made_case("c", 300)]
    recommendation = judged(*wins, failed("a", workload="other"))["recommendation"]
    assert (recommendation["allocator"], recommendation["environment"]) == ("b", {"K": "1"})

    save_result(tmp_path / "wins.json", wins)
    save_result(tmp_path / "crashes.json", [failed("a", workload="other")])
    alloclab("report", "wins.json", "crashes.json", "-o", "out")
    answer = text_of(tmp_path / "out/index.html", "fastest")
    assert answer.startswith("Fastest b ") and "Left out for failing: a." in answer


def test_the_table_can_open_with_the_worst_multiples(alloclab, tmp_path, judged):
    def cases(work, **sizes):
        return [
            (
                made_case(name, [100 * time] * 9, memory << 20, work)
                if time
                else failed(name, workload=work)
            )
            | {"opens_with_worst": True}
            for name, (time, memory) in sizes.items()
        ]

    worst = judged(
        *cases("sparse", glibc=(1, 1), a=(1, 200), b=(2, 1)),
        *cases("cliff", glibc=(1, 1), a=(30, 2), b=(0, 0)),
        *cases("hard", glibc=(0, 0), a=(1, 1), b=(900, 900)),
    )["worst"]
    where = {
        metric: (each["group"], each["ratio"]["median"])
        for metric, each in worst["ratios"]["a"].items()
    }
    assert where == {"time_ns": (1, 30), "peak_rss_bytes": (0, 200)}
    assert (worst["failures"], worst["left_out"]) == ({"b": [1], "glibc": [2]}, [2])
    lines = alloclab("show", "r.json").stdout.splitlines()
    assert lines[0] == "The worst multiple of glibc"
    assert lines[3].split() == ["a", "30x", "cliff", "200x", "sparse"]
    assert "  b failed in cliff." in lines
    alloclab("report", "r.json", "-o", "out")
    assert "200×" in text_of(tmp_path / "out/index.html", "answer")


def test_an_experiment_asks_for_the_worst_multiples(alloclab, tmp_path):
    (tmp_path / "e.toml").write_text(
        'opens_with = "worst"\nallocators = ["glibc", "carved"]\nworkloads = ["query", "import"]\n'
    )
    assert list(alloclab.result("e.toml")["worst"]["ratios"]) == ["carved"]
    assert alloclab("rerun", "result.json").stdout.startswith("The worst multiple of glibc")
    assert "worst" not in alloclab.result("query", "-a", "glibc", "-a", "carved")


def test_a_report_marks_phases_and_leaves_out_other_json(alloclab, tmp_path):
    phases = [{"name": "burst", "start": 0}, {"name": "idle", "start": 1}]
    series = {"total_bytes": [[0, 1], [1, 9], [2, 5]]}
    save_result(
        tmp_path / "r.json",
        [made_case("a", 5, series=series, series_axis="seconds", phases=phases)],
    )
    (tmp_path / "durations.json").write_text('{"import": 1.5}')
    assert (
        "Left out durations.json"
        in alloclab("report", "durations.json", "r.json", "-o", "out").stderr
    )
    (chart,) = (tmp_path / "out").glob("timelines*.svg")
    assert {"burst", "idle", "seconds"} <= set(chart_texts(chart))
    assert "no result" in alloclab("report", "durations.json", "-o", "out", status=2).stderr


def test_python_formats_numbers_as_the_tables_do(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "scripts")
    from alloclab_report import model, words

    for line in (root / "tests/fixtures/formats.tsv").read_text().splitlines():
        unit, numbers, expected = line.split("\t")
        value = model.Estimate(*map(float, numbers.split()))
        text = words.ratio(value) if unit == "ratio" else words.quantity(unit, value.median)
        assert text.translate(str.maketrans("µ×–", "ux-")) == expected
