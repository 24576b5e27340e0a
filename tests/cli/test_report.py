import html
import json
import os
import re
import subprocess

import pytest
from conftest import Alloclab
from made_results import AWKWARD, LONG, chart_texts, crowded_cases, made_case, save_result, text_of


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """The report of a partial run of 15 allocators, whose times cross from µs to ms."""
    folder = tmp_path_factory.mktemp("crowded")
    command = ["alloclab", "run", "a b"]
    save_result(folder / "r.json", crowded_cases(), partial=True, command=command)
    Alloclab(folder)("report", "r.json", "-o", "out")
    return folder / "out"


def test_it_opens_with_the_fastest_and_the_leanest(crowded):
    fastest = text_of(crowded / "index.html", "fastest")
    assert fastest.startswith(f"Fastest {AWKWARD[0]} 200 µs: 0.50× the time of a|b.")
    assert "9 paired rounds" in fastest
    assert text_of(crowded / "index.html", "leanest").startswith(f"Leanest {LONG[-1]} 5 MiB")


def test_it_shows_failures_interruption_and_the_command(crowded):
    page = crowded / "index.html"
    assert "broken" in text_of(page, "failed") and "killed by <SIGABRT>" in text_of(page, "failed")
    assert "broken" not in text_of(page, "measurements")
    assert "r.json is partial" in text_of(page)
    assert "alloclab run 'a b'" in text_of(page, "repeat")


def test_labels_stay_text_in_the_page_and_the_charts(crowded):
    for label in AWKWARD:
        assert label in text_of(crowded / "index.html", "measurements")
        for chart in crowded.glob("*.svg"):
            assert label in map(str.strip, chart_texts(chart))


def test_the_page_is_self_contained_and_each_chart_is_a_file_too(crowded):
    addresses = re.findall(r'(?:src|href)="([^"]*)"', (crowded / "index.html").read_text())
    assert all(address.startswith(("data:", "#")) for address in addresses)
    drawn = list(crowded.glob("*.svg"))
    assert len(drawn) == sum(address.startswith("data:") for address in addresses) > 0
    assert all(chart.with_suffix(".png").read_bytes().startswith(b"\x89PNG") for chart in drawn)


def test_the_line_to_type_runs_the_program_on_the_winner(alloclab, tmp_path):
    alloclab(
        "exec", "-a", "jemalloc-thp", "--rounds", 1, "-o", "r.json", "--", "cat", "/proc/self/maps"
    )
    alloclab("report", "r.json", "-o", "out")
    page = tmp_path / "out/index.html"
    assert "Nothing to compare" in text_of(page, "fastest")
    line = html.unescape(re.search("<pre>(.*?)</pre>", page.read_text())[1])
    assert "MALLOC_CONF=thp:always" in line
    assert "libjemalloc" in subprocess.check_output(line, shell=True, text=True)


def test_the_line_to_type_has_the_programs_environment_and_input(alloclab, tmp_path):
    (tmp_path / "my input").write_text("words\n")
    given = ("--env", "MODE=a b", "--stdin", "my input", "--", "sh", "-c", "echo $MODE; cat")
    alloclab("exec", "-a", "jemalloc", "--rounds", 1, "-o", "r.json", *given)
    alloclab("report", "r.json", "-o", "out")
    page = (tmp_path / "out/index.html").read_text()
    line = html.unescape(re.search("<pre>(.*?)</pre>", page)[1])
    assert subprocess.check_output(line, shell=True, text=True) == "a b\nwords\n"


def test_no_winner_is_named_where_the_interval_spans_one(alloclab, tmp_path):
    cases = [made_case("a", [90, 110] * 4 + [90]), made_case("b", [100] * 9)]
    alloclab("report", save_result(tmp_path / "r.json", cases), "-o", "out")
    assert text_of(tmp_path / "out/index.html", "fastest").startswith("Fastest Too close to call")


def test_the_top_card_is_the_stored_recommendation_with_its_price(alloclab, tmp_path):
    cases = [made_case("glibc", 2000), made_case("carved", 1000, 2**21), made_case("c", 3000)]
    alloclab("report", save_result(tmp_path / "r.json", cases), "-o", "out")
    card = text_of(tmp_path / "out/index.html", "recommendation")
    assert card.startswith("Recommendation Use carved With 95% confidence, it beats c and glibc")
    assert "0.50× the time of glibc" in card and "2.00× the peak memory" in card
    assert "#include <alloclab/carved.hpp>" in card


def test_in_noise_the_order_follows_the_ratios_and_only_the_certain_is_claimed(alloclab, tmp_path):
    # b has the lower median, but is slower than a in most rounds.
    a = [100, 110, 120, 130, 200, 210, 220, 230, 240]
    b = [105, 115, 126, 136, 140, 220, 231, 241, 150]
    cases = [made_case("a", a), made_case("b", b), made_case("slow", [3 * each for each in a])]
    alloclab("report", save_result(tmp_path / "r.json", cases), "-o", "out")
    page = tmp_path / "out/index.html"
    card = text_of(page, "recommendation")
    assert "No allocator is proven best With 95% confidence, a beats slow in time." in card
    assert "do not show a to be better than b" in card
    assert not re.search(r"1\.\d+×", text_of(page, "answer"))
    stored = json.loads(alloclab("show", "r.json", "--format", "json").stdout)
    assert stored["groups"][0]["verdicts"]["time_ns"]["best"] == "a"
    assert re.findall(r"</i>(\w+)</td>", page.read_text()) == ["a", "b", "slow"]
    assert re.findall(r"^  (\w+) +\d", alloclab("show", "r.json").stdout, re.M) == [
        "a",
        "b",
        "slow",
    ]


def test_what_the_line_to_type_cannot_say_stands_beside_it(alloclab, tmp_path):
    given = ("--thp", "off", "--prepare", "rm -f out.db", "--", "true")
    alloclab("exec", "-a", "quarry", "--rounds", 1, "-o", "r.json", *given)
    alloclab("report", "r.json", "-o", "out")
    answer = text_of(tmp_path / "out/index.html", "answer")
    for words in (f"It ran in {tmp_path}", "Before each run: rm -f out.db", "Huge pages were off"):
        assert words in answer
    assert "{prefix}" not in text_of(tmp_path / "out/index.html")


def test_lone_allocators_in_several_comparisons_get_no_card(alloclab, tmp_path):
    cases = [made_case("glibc", 100, workload=work) for work in "ab"]
    alloclab("report", save_result(tmp_path / "r.json", cases), "-o", "out")
    assert text_of(tmp_path / "out/index.html", "answer").startswith("No two allocators ran")


def test_a_report_of_latency_shows_the_percentiles(alloclab, tmp_path, root):
    alloclab("report", root / "results/tail-latency.json", "-o", "out")
    assert "p99.9" in text_of(tmp_path / "out/index.html", "answer")
    (chart,) = (tmp_path / "out").glob("tail-latency*.svg")
    assert {"p50", "p99", "p99.99", "max"} <= set(chart_texts(chart))


def test_a_servers_cards_name_their_metrics_and_fold_their_commands(alloclab, tmp_path, root):
    alloclab("report", root / "results/server-redis.json", "-o", "out")
    page = tmp_path / "out/index.html"
    assert text_of(page, "fastest").startswith("Fastest: p99 ")
    assert text_of(page, "leanest").startswith("Leanest: accounted full ")
    cards = re.search('<div class="cards">.*?</section>', page.read_text(), re.S)[0]
    assert "<pre>" in cards
    assert "<pre>" not in re.sub("<details>.*?</details>", "", cards, flags=re.S)


def test_charts_follow_the_data_and_a_second_report_clears_only_its_own(alloclab, tmp_path):
    series = {"resident_bytes": [[0, 1], [1, None], [2, 5]]}
    cases = [
        made_case(name, cost * size, params={"size": size})
        for size in (1000, 2000)
        for name, cost in [("glibc", 2), ("jemalloc", 1)]
    ]
    save_result(tmp_path / "sweep.json", cases)
    save_result(tmp_path / "line.json", [made_case("solo", 5, workload="other", series=series)])
    out = tmp_path / "out"
    alloclab("report", "sweep.json", "line.json", "-o", out)
    kinds = {chart.name.partition("-")[0] for chart in out.glob("*.svg")}
    assert kinds == {"time", "overview", "distributions", "sweeps", "timelines"}
    assert "jemalloc is proven fastest in 2 of 2" in text_of(out / "index.html", "fastest")

    (out / "mine.svg").write_text("mine")
    alloclab("report", "sweep.json", "line.json", "--match", "other", "-o", out)
    kinds = {chart.name.partition("-")[0] for chart in out.glob("*.svg")}
    assert kinds == {"distributions", "timelines", "mine.svg"}


def test_a_run_in_which_everything_failed_has_a_page(alloclab, tmp_path):
    save_result(tmp_path / "r.json", [made_case("a", 1, status="failed", error="hung")])
    (tmp_path / "json.py").write_text("raise SystemExit('imported from the working folder')")
    alloclab("report", "r.json", "-o", "out")
    assert "hung" in text_of(tmp_path / "out/index.html", "failed")


def test_bad_input_is_refused_and_nothing_is_lost(alloclab, tmp_path):
    good = save_result(tmp_path / "r.json", [made_case("a", 1)])
    (tmp_path / "cut.json").write_text(good.read_text()[:40])
    (tmp_path / "index.html").write_text("mine")

    def refusal(*arguments, **more):
        return alloclab("report", "r.json", *arguments, status=2, **more).stderr

    assert "cut.json is truncated" in refusal("cut.json", "-o", "out")
    assert "alloclab did not write it" in refusal("-o", ".")
    assert "is not a folder" in refusal("-o", "r.json/out")
    assert "ALLOCLAB_PYTHON" in refusal("-o", "out", env={"ALLOCLAB_PYTHON": "/no/python"})
    assert sorted(os.listdir(tmp_path)) == ["cut.json", "index.html", "r.json"]
    assert (tmp_path / "index.html").read_text() == "mine"
