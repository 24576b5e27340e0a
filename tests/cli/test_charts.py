"""What keeps a chart legible: its ticks, labels and colours."""

import pytest

from alloclab_report import charts
from alloclab_report.model import Estimate


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(
    ("metric", "low", "high"),
    [
        ("times", 0.996, 1.011),
        ("time_ns", 999_000, 1_002_000),
        ("time_ns", 2e9, 2.0004e9),
        ("peak_rss_bytes", 2**30, 2**30 + 2**16),
        ("fraction", 0.5001, 0.5004),
        ("faults", 1.0001, 1.0004),
    ],
)
def test_ticks_are_distinct_however_narrow_the_range(metric, low, high, log):
    figure, (axes,) = charts.panels()
    charts.scale(axes, "x", metric, log=log)
    axes.set_xlim(low, high)
    charts.svg(figure)
    labels = [label.get_text() for label in axes.get_xticklabels()]
    assert len(set(labels)) == len(labels) > 1


def test_a_narrow_axis_of_ratios_has_ticks_on_both_sides_of_one():
    with charts.on_phone():
        figure, (axes,) = charts.panels()
    charts.scale(axes, "x", "times")
    axes.set_xlim(0.69, 1.51)
    charts.svg(figure)
    assert any(0.69 < tick < 1 for tick in axes.get_xticks())


@pytest.mark.parametrize(("high", "is_close"), [(0.95, False), (1.1, True)])
def test_a_heat_map_explains_the_mark_that_it_uses(high, is_close):
    figure = charts.heat_map({"work": {"mine": Estimate(0.9, 0.8, high)}}, "time")
    assert ("~ is too close to call" in figure.axes[0].get_xlabel()) == is_close


def test_each_allocator_that_is_listed_has_a_colour_of_its_own(alloclab):
    rows = alloclab("list").stdout.partition("  PATH")[0].splitlines()[1:]
    names = {row.split()[0].partition("-")[0] for row in rows if row} - {"shipped"}
    assert {"tbbmalloc", "scudo"} <= names
    assert len({charts.colour(name) for name in [*names, "mine"]}) == len(names) + 1


def test_a_large_family_of_variants_gets_a_colour_each():
    ledgers = ["shared", "packed", "padded", "padded128", "owned"]
    names = ["jemalloc", "jemalloc+shared", *(f"jemalloc+usable+{each}" for each in ledgers)]
    look = charts.looks(names)
    assert len({each.colour for each in look.values()}) == len(names)
    assert look["jemalloc"].colour == charts.colour("jemalloc")


def test_no_two_of_many_lines_look_alike():
    bases = ["glibc", "mimalloc", "mimalloc3", "jemalloc", "tcmalloc", "pooled", "carved", "quarry"]
    names = [*bases, *(f"{base}-thp" for base in bases), *(f"mine-{n}" for n in range(20))]
    looks = charts.looks(names).values()
    assert len({(each.colour, each.marker) for each in looks}) == len(names)
    assert len({(each.colour, each.dashes) for each in looks}) == len(names)


@pytest.mark.parametrize(
    ("label", "lines", "expected"),
    [
        ("jemalloc+usable+padded128", 3, "jemalloc+usable+\npadded128"),
        ("alloc-free size=64 threads=17", 3, "alloc-free size=64\nthreads=17"),
        ("/home/someone/builds/tuesday/libmine.so", 1, "/… libmine.so"),
        ("0123456789abcdef0123456789", 2, "0123456789abcdef01\n23456789"),
    ],
)
def test_a_label_breaks_between_words(label, lines, expected):
    assert charts.wrapped(label, 18, lines) == expected
