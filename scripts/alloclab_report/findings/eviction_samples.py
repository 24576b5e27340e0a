from .. import charts, words
from ..model import Case, Result
from ..section import Page, Section

# Samples, and the coldest percent of keys, for which a probability is published.
CLAIMS = [(5, 10), (5, 20), (10, 20)]


def reach(audits: Result, sampler: str, metric: str = "reach_coldest") -> list[float]:
    return [
        audits.case(group="", sampler=sampler, samples=samples).median(f"{metric}_{coldest}")
        for samples, coldest in CLAIMS
    ]


def percents(shares: list[float]) -> str:
    return ", ".join(map(words.percent, shares))


def draw(result: Result, exact: Case) -> charts.Figure:
    figure, (hits, times) = charts.panels(2)
    sweeps = {
        "with the pool": result.select(group="", pool="on"),
        "without": result.select(group="", pool="off"),
    }
    counts = [case.params["samples"] for case in sweeps["without"]]
    for axes, metric, unit, title in [
        (hits, "hit_ratio", "fraction", "hit ratio"),
        (times, "request_ns", "ns", "time a request"),
    ]:
        series = {
            label: [(case.params["samples"], case[metric]) for case in cases]
            for label, cases in sweeps.items()
        }
        series["exact LRU"] = [(count, exact[metric]) for count in counts]
        charts.lines(axes, series, "samples", unit)
        axes.set_ylabel(title)
    hits.set_ylim(min(case.median("hit_ratio") for case in result.cases) - 0.01, None)
    hits.set_ylim(None, max(case.median("hit_ratio") for case in result.cases) + 0.01)
    return figure


def write(page: Page) -> None:
    result, audits = page.result("eviction-samples"), page.result("eviction-reach")
    predicted = reach(audits, "independent", "predicted_reach")
    independent, neighbours = reach(audits, "independent"), reach(audits, "neighbours")
    agreeing = sum(
        all(abs(found - wanted) < 0.02 for found, wanted in zip(each, predicted, strict=True))
        for each in (independent, neighbours)
    )
    page.claim(
        f"A few samples find one of the coldest keys as often as predicted: {percents(predicted)}",
        f"{percents(independent)} by independent draws; {percents(neighbours)} by Redis's walk",
        [words.FAILS, words.PARTLY, words.HOLDS][agreeing],
    )

    exact = result.case(group="yardstick")
    pooled, bare = result.group(group="", pool="on"), result.group(group="", pool="off")
    five, twenty = pooled[5], pooled[20]

    def hits(case: Case) -> str:
        return words.percent(case.median("hit_ratio"), 1)

    page.text(
        "`store` evicts the idlest of *k* sampled keys. Drawn independently, 5 samples reach the",
        "coldest tenth, 5 the coldest fifth and 10 the coldest fifth",
        f"{percents(independent)} of the time, against the {percents(predicted)} predicted.",
        f"Taken from neighbouring buckets, as Redis 7.0 does, they reach {percents(neighbours)}:",
        "that walk meets some keys less often than others, and those are the ones left to go cold.",
    )
    page.text(
        f"On Zipf requests, 5 samples hit {hits(five)} with the pool and {hits(bare[5])} without,",
        f"against exact LRU's {hits(exact)}. Twenty hit {hits(twenty)}, and a request takes",
        f"{words.ratio(twenty.ratio(five, 'request_ns'))} as long.",
        "LFU's counters outlast a scan, but they also outlast a hot set that has moved.",
    )
    page.chart(draw(result, exact), "Hit ratio and time a request, by samples for each victim")
    patterns = {"zipf": "Zipf", "scan": "with scans", "moving": "moving hot set"}
    page.table(
        ["Hit ratio", *patterns.values()],
        [
            [policy]
            + [hits(audits.case(group="patterns", policy=policy, pattern=p)) for p in patterns]
            for policy in ("exact-lru", "allkeys-lru", "allkeys-lfu", "allkeys-random")
        ],
        "lrrr",
    )
    page.command("alloclab run eviction-samples", "alloclab run eviction-reach")


SECTION = Section(40, "Eviction by sampling", ["eviction-samples", "eviction-reach"], write)
