"""The gate's error rates, from scripts/calibrate."""

from typing import Any

from .. import charts, words
from ..errors import ReportError
from ..model import Estimate
from ..section import Page, Section

TOOLS = {"gate": "alloclab gate", "hyperfine": "hyperfine + Welch", "compare.py": "compare.py"}
LOADS = ["idle", "bursts"]


class Rates:
    def __init__(self, rows: list[dict[str, Any]]) -> None:
        self._rows = rows

    def rows(self, tool: str, *conditions: str) -> list[dict[str, Any]]:
        return [row for row in self._rows if row["tool"] == tool and row["condition"] in conditions]

    def total(self, tool: str, event: str, *conditions: str) -> tuple[int, int]:
        rates = [row[event] for row in self.rows(tool, *conditions)]
        return sum(rate["count"] for rate in rates), sum(rate["of"] for rate in rates)

    def cell(self, tool: str, event: str, condition: str, load: str) -> str:
        for row in self.rows(tool, condition):
            if row["load"] == load and event in row:
                rate = row[event]
                interval = f"{100 * rate['low']:.0f}–{words.percent(rate['high'])}"
                return f"{rate['count']}/{rate['of']} ({interval})"
        return "–"

    def by_load(self, tool: str, event: str, condition: str) -> dict[str, Estimate]:
        rates = {row["load"]: row[event] for row in self.rows(tool, condition)}
        return {
            load: Estimate(rate["count"] / rate["of"], rate["low"], rate["high"])
            for load in LOADS
            if (rate := rates.get(load))
        }


def _catch(tool: str) -> str:
    return "prompt_alarm" if tool == "gate" else "alarm"


def _out_of(total: tuple[int, int]) -> str:
    return f"{total[0]} of {total[1]}"


def _share(total: tuple[int, int]) -> float:
    return total[0] / total[1]


def _compare_with_peers(page: Page, rates: Rates, slowdown: str) -> None:
    """Each question takes the peer, and the rule for an alarm, that does best at it."""

    def peers(condition: str) -> list[tuple[int, int]]:
        return [
            rates.total(tool, event, condition)
            for tool in TOOLS
            if tool != "gate"
            for event in ("alarm", "alarm_past_threshold")
        ]

    alarms, fewest = rates.total("gate", "alarm", "same"), min(peers("same"), key=_share)
    caught, most = rates.total("gate", "prompt_alarm", "slower"), max(peers("slower"), key=_share)
    page.answer(
        "Does the gate raise fewer false alarms than hyperfine and compare.py?",
        "yes" if _share(alarms) < _share(fewest) else "no",
        f"{_out_of(alarms)}, against {_out_of(fewest)} at best",
    )
    page.answer(
        f"Does it catch a slowdown of {slowdown} as often as they do?",
        "yes" if _share(caught) >= _share(most) else "no",
        f"{_out_of(caught)}, against {_out_of(most)} at best",
    )
    page.finding(
        11,
        "Timing one build after the other, as hyperfine and compare.py do, called an unchanged",
        f"build slower in {_out_of(fewest)} trials, even with the tool and threshold that did",
        "best. Half of the trials ran on a busy machine. `alloclab gate`, which interleaves",
        f"the builds, did so in {_out_of(alarms)}, and caught a {slowdown} slowdown in",
        f"{_out_of(caught)}.",
        in_readme=True,
    )


def _add_chart(page: Page, rates: Rates) -> None:
    figure, (left, right) = charts.panels(2)
    for axes, condition, title in [(left, "same", "false alarms"), (right, "slower", "caught")]:
        series = {
            name: rates.by_load(tool, _catch(tool) if axes is right else "alarm", condition)
            for tool, name in TOOLS.items()
        }
        charts.bars(axes, {name: bars for name, bars in series.items() if bars}, "fraction")
        charts.scale(axes, "y", "fraction", title)
        axes.set_ylim(0, 1.02)
    page.chart(figure, "Each tool's false alarms and catches, idle and beside a bursty neighbour")


def _add_table(page: Page, rates: Rates) -> None:
    lines = [
        ("same build: alarm", "same", "alarm", "alarm"),
        ("same build: exit status 0", "same", "pass", ""),
        ("same build, short workloads: exit status 0", "same-short", "pass", ""),
        ("slower build: caught", "slower", "prompt_alarm", "alarm"),
    ]
    page.table(
        ["", "neighbour", *TOOLS.values()],
        [
            [title, load]
            + [
                rates.cell(tool, own if tool == "gate" else peers, condition, load)
                for tool in TOOLS
            ]
            for title, condition, own, peers in lines
            for load in LOADS
        ],
        "llrrr",
    )


def write(page: Page) -> None:
    stored = page.data("kept/calibration")
    rates = Rates(stored["rates"])
    if not (rates.rows("gate", "same") and rates.rows("gate", "slower")):
        raise ReportError(
            "the calibration was too short for a trial of each kind; run a longer one"
        )
    slowdown = words.percent(stored["slowdown"]["median"] - 1, 1)
    alarms = rates.total("gate", "alarm", "same", "same-short")
    passes = rates.total("gate", "pass", "same", "same-short")
    caught = rates.total("gate", "prompt_alarm", "slower")
    _compare_with_peers(page, rates, slowdown)
    page.target("false alarms", "at most 1%", _out_of(alarms), _share(alarms) <= 0.01)
    page.target("the same build passes", "95%", _out_of(passes), _share(passes) >= 0.95)
    page.target("a slowdown is caught in 30 s", "95%", _out_of(caught), _share(caught) >= 0.95)

    def longest(*conditions: str) -> str:
        times = [row["longest_seconds"] for row in rates.rows("gate", *conditions)]
        return f"{max(times):.1f} s" if times else "an unmeasured time"

    def peers(event: str, condition: str) -> str:
        return words.listed(
            f"{_out_of(rates.total(tool, event, condition))} ({tool})"
            for tool in TOOLS
            if tool != "gate"
        )

    page.text(
        f"An allocator was gated against itself, and against a build measured {slowdown} slower.",
        "Against itself, the gate raised an alarm in",
        f"{_out_of(rates.total('gate', 'alarm', 'same'))} trials. With further trials on short",
        f"workloads, that is {_out_of(alarms)}, and it passed {_out_of(passes)}.",
        f"It caught the slowdown within 30 s in {_out_of(caught)},",
        f"taking at most {longest('slower')};",
        f"obvious verdicts took at most {longest('much-slower', 'much-faster')}.",
        "The peers took as many samples, one side after the other, and an alarm is a slower",
        "candidate at p < 0.01. Demanding the gate's 3% of them as well leaves false alarms in",
        f"{peers('alarm_past_threshold', 'same')},",
        f"and catches in {peers('alarm_past_threshold', 'slower')}.",
        "The 95% intervals show how much so few trials can establish;",
        "[the method](docs/reference/gate.md) bounds false alarms at 1%.",
    )
    _add_chart(page, rates)
    _add_table(page, rates)
    page.command(f"scripts/calibrate --minutes {min(30, max(1, round(stored['seconds'] / 60)))}")


SECTION = Section(
    order=62, title="How often the gate is wrong", needs=["kept/calibration"], write=write
)
