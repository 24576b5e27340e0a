import argparse
import json
import shutil

import pytest
from conftest import Alloclab

from alloclab_report import charts, markdown, paper, words
from alloclab_report.commands import findings, targets
from alloclab_report.errors import ReportError
from alloclab_report.means import mean_ratios
from alloclab_report.model import Estimate
from alloclab_report.section import Page, Section

FOUNDING = ["bulk-import", "first-query", "first-read"]


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measured")
    for name in FOUNDING:
        Alloclab(folder).result(name, output=f"{name}.json")
    return folder


def write_import(page):
    group = page.result("bulk-import").group()
    page.finding(1, "It takes", words.duration(group["glibc"].median()), in_readme=True)
    page.target("import", "1 ns", "more", False)
    page.chart(charts.spread([group["glibc"]]), "A chart")


def write_kept(page):
    page.text(f"The rate is {page.data('kept/rate')['rate']}.")


class Paper:
    """A FINDINGS.md with two small sections."""

    def __init__(self, folder):
        self.folder = folder
        self.text = folder / "FINDINGS.md"
        self.chart = folder / "results/charts/early.svg"

    def __call__(self, *options):
        parser = argparse.ArgumentParser()
        findings.declare(parser)
        paths = [str(self.folder / "results"), str(self.text)]
        return findings.run(parser.parse_args([*paths, *options]))

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


@pytest.fixture
def render(tmp_path, measured, monkeypatch):
    sections = {
        "early": Section(1, "Early", ["bulk-import"], write_import),
        "late": Section(2, "Late", ["kept/rate"], write_kept),
    }
    monkeypatch.setattr(paper, "section_names", lambda: list(sections))
    monkeypatch.setattr(paper, "load_sections", lambda names: {n: sections[n] for n in names})
    (tmp_path / "results/kept").mkdir(parents=True)
    shutil.copy(measured / "bulk-import.json", tmp_path / "results")
    kept = {"rate": 7, "machine": {"cpu": "Other CPU", "commit": "abc123"}}
    (tmp_path / "results/kept/rate.json").write_text(json.dumps(kept))
    return Paper(tmp_path)


def block(name, body="old"):
    return f"<!-- generated:{name} -->\n{body}\n<!-- /generated:{name} -->"


def test_prose_survives_and_missing_blocks_are_inserted_in_order(render):
    render.text.write_text(
        f"Before.\n\n{block('summary')}\n\nBetween.\n\n{block('late')}\nAfter.\n"
    )
    readme = render.folder / "README.md"
    readme.write_text(f"Hello.\n{block('headlines')}\n")
    assert render() == 0
    text = render.text.read_text()
    landmarks = ["Before.", "(#early)", "Hardware", "### Early", "Between.", "rate is 7", "After."]
    assert sorted(landmarks, key=text.index) == landmarks
    assert "\nold\n" not in text
    assert "*Kept from a run on Other CPU, at commit abc123.*" in text
    assert "(FINDINGS.md#early)" in readme.read_text() and "###" not in readme.read_text()


def test_targets_are_for_developers_alone(render, capsys):
    render()
    assert "1 ns" not in render.text.read_text()
    assert targets.run(argparse.Namespace(results=render.folder / "results")) == 1
    assert "MISSED import: more (wanted: 1 ns)" in " ".join(capsys.readouterr().out.split())


def test_a_question_takes_no_verdict_and_a_claim_no_answer(tmp_path):
    page = Page("any", tmp_path, "")
    with pytest.raises(ReportError, match="does not answer"):
        page.answer("Is it a hard limit?", words.HOLDS, "")
    with pytest.raises(ReportError, match="a claim's verdict"):
        page.claim("It is a hard limit", "", "no")


def test_a_file_saved_on_windows_keeps_its_mark_and_line_ends(render):
    render.text.write_text(f"{block('summary')}\nProse.\n", encoding="utf-8-sig", newline="\r\n")
    render()
    content = render.text.read_bytes()
    assert content.startswith(b"\xef\xbb\xbf<!--") and content.count(b"generated:summary") == 2
    assert content.count(b"\n") == content.count(b"\r\n")


def test_check_passes_only_on_what_regenerating_would_write(render):
    render()
    assert render("--check") == 0
    for path, old, new in [(render.text, "rate is 7", "rate is 8"), (render.chart, "glibc", "x")]:
        good = path.read_text()
        path.write_text(good.replace(old, new))
        assert render("--check") == 1
        assert path.read_text() != good
        path.write_text(good)
    render.chart.write_text("<svg/><!-- matplotlib 0.1, FreeType 1 -->")
    assert render("--check") == 0


def test_stale_charts_go_but_not_a_persons_own_or_when_one_section_is_chosen(render):
    render()
    stale = shutil.copy(render.chart, render.chart.with_name("stale.svg"))
    own = render.chart.with_name("own.svg")
    own.write_text("<svg/>")
    before = render.files()
    render("--only", "late")
    assert render.files() == before
    assert render("--check") == 1
    render()
    assert own.exists() and not stale.exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("FINDINGS.md", "<!-- /generated:early -->", "", "is not followed by"),
        ("FINDINGS.md", "<!-- generated:early -->", "", "was not opened"),
        ("FINDINGS.md", "generated:late", "generated:early", "appears twice"),
        ("FINDINGS.md", "generated:late", "generated:gone", "nothing generates the block gone"),
        ("results/bulk-import.json", '"partial": false', '"partial": true', "is partial"),
        ("results/bulk-import.json", '"status":"ok"', '"status":"failed"', "has a failed case"),
        ("results/bulk-import.json", "\n]\n}", "", "cut short"),
        ("results/kept/rate.json", '"rate"', '"other"', "section late cannot use"),
        ("results/kept/rate.json", None, None, "rate.json is missing"),
    ],
)
def test_a_failure_names_its_cause_and_changes_nothing(render, file, old, new, cause):
    render.text.write_text(f"{block('early')}\n{block('late')}\n")
    render.chart.parent.mkdir()
    render.chart.write_text("old")
    path = render.folder / file
    if old:
        path.write_text(path.read_text().replace(old, new))
    else:
        path.unlink()
    before = render.files()
    with pytest.raises(ReportError, match=cause):
        render()
    assert render.files() == before


def test_the_founding_sections_name_no_winner_from_one_round(measured):
    written = paper.write_sections(paper.load_sections(FOUNDING), measured, "charts", False)
    assert [each.page.rows[0].verdict for each in written] == [words.TOO_CLOSE] * 3
    assert all("first touches" in " ".join(each.page.parts) for each in written)


@pytest.mark.parametrize(
    ("ratio", "phrase", "verdict"),
    [
        (Estimate(0.5, 0.4, 0.8), "2.00× (1.25–2.50) faster than", words.HOLDS),
        (Estimate(1.1, 1.001, 1.2), "1.100× (1.001–1.200) slower than", words.FAILS),
        (
            Estimate(0.9, 0.8, 1.1),
            "too close to call, at 0.90× (0.80–1.10), against",
            words.TOO_CLOSE,
        ),
        (Estimate(0.1), "too close to call, at 0.10×, against", words.TOO_CLOSE),
    ],
)
def test_words_follow_the_interval(ratio, phrase, verdict):
    assert (words.compared(ratio), words.claim_of_less(ratio)) == (phrase, verdict)


def test_a_mean_is_taken_in_each_round_that_every_row_has():
    rising = {"base": [100] * 7, "mine": [100 * n * n for n in range(1, 8)]}
    longer = {"base": [5] * 9, "mine": [20] * 7 + [1, 1]}
    (mean,) = mean_ratios([rising, longer]).values()
    assert (mean.median, *mean.bounds) == pytest.approx((8, 2, 14))


def test_means_need_the_built_program(tmp_path, monkeypatch):
    monkeypatch.setenv("ALLOCLAB_BUILD", str(tmp_path))
    with pytest.raises(ReportError, match="run scripts/build"):
        mean_ratios([])


def test_quantities_round_into_the_next_unit():
    assert [words.duration(ns) for ns in (999.4, 999_600, -2500)] == [
        "999 ns",
        "1.00 ms",
        "-2.50 µs",
    ]
    assert words.size(1.5 * 2**20) == "1.50 MiB"


def test_a_label_stays_one_cell_of_text():
    row = markdown.table(["name"], [[markdown.escape("<b>|$x$\n*")]]).splitlines()[-1]
    assert row == r"| \<b\>\|\$x\$ \* |"


def test_variants_keep_their_bases_colour_and_differ_otherwise():
    look = charts.looks(["jemalloc+usable+padded", "jemalloc-thp", "jemalloc", "mine"])
    *family, stranger = look.values()
    assert {each.colour for each in family} == {charts.colour("jemalloc")} != {stranger.colour}
    assert len({each.marker for each in family}) == len({each.dashes for each in family}) == 3
    assert look["jemalloc"] == charts.looks(["jemalloc"])["jemalloc"]
