"""The top of a report: what the C++ side has judged, put into words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .. import words
from ..model import Estimate, Json, Metric
from .sources import Comparison, Source
from .usage import Usage, usage_of

# What "fastest" and "leanest" are taken to mean.
_PLAIN_METRICS = ("time_ns", "peak_rss_bytes", "peak_total_bytes")
_MOST_CARDS_WITH_LINES = 3


@dataclass
class Card:
    anchor: str
    title: str
    headline: str
    sentences: list[str]
    usage: list[Usage] = field(default_factory=list)
    candidates: list[Usage] = field(default_factory=list)  # of those that tie for the lead
    unfolded: int = 1  # how many of `usage` are in view
    more: str = "The other commands that were measured"  # what the rest of `usage` is


class Contest:
    """Who is best in one metric. As stored, it numbers cases and groups through all the files."""

    def __init__(self, stored: Json, files: Sequence[Source], shown: Sequence[Comparison]) -> None:
        groups = [group for source in files for group in source.result.groups]
        by_identity = {id(each.group): each for each in shown}
        self.comparisons = [by_identity[id(groups[number])] for number in stored["groups"]]
        self.losses = [by_identity[id(groups[number])] for number in stored["losses"]]
        self.best = [case for source in files for case in source.result.cases][stored["case"]]
        columns = self.comparisons[0].group.columns
        self.metric: Metric = columns[columns.index(stored["metric"])]
        self.name: str = stored["allocator"]
        self.ratios = {name: Estimate(**ratio) for name, ratio in stored["ratios"].items()}
        self.runner_up: str = stored["runner_up"]
        self.tied: list[str] = stored["tied"]
        self.wins: int = stored["wins"]
        self.failed: list[str] = stored["failed"]
        self.beaten = [name for name in self.ratios if name not in self.tied]
        self.close = [name for name in self.tied if name in self.ratios]
        self.strangers = [name for name in self.tied if name not in self.ratios]
        self.has_intervals = all(ratio.low is not None for ratio in self.ratios.values())

    def shares(self) -> str:
        """Only against those that it is shown to beat: any other ratio may be either side of 1."""
        reference = self.comparisons[0].group.reference_name
        rivals = [name for name in (self.runner_up, reference) if name in self.beaten]
        return words.listed(
            f"{words.ratio(self.ratios[name])} the {words.metric_title(self.metric)} of {name}"
            for name in dict.fromkeys(rivals or self.beaten[:1])
        )

    def usage(self, *rivals: str) -> list[Usage]:
        found = (
            usage_of(each.source, case)
            for each in self.comparisons
            for case in each.group.present([self.best.name, *rivals])
        )
        return list(dict.fromkeys(filter(None, found)))


def _doubts(contest: Contest) -> list[str]:
    if not contest.has_intervals:
        return ["Fewer than 6 rounds can name no winner."]
    sentences = []
    if contest.close:
        sentences.append(
            f"These rounds do not show {contest.name} to be better than "
            f"{words.few(contest.close)}. More --rounds may settle it."
        )
    if contest.strangers:
        sentences.append(
            f"{contest.name} has no ratio to {words.few(contest.strangers)}, because they never "
            "ran side by side or a figure is 0."
        )
    return sentences


def _evidence(contest: Contest, among_others: bool) -> list[str]:
    first, *more = contest.comparisons
    name, metric = contest.name, contest.metric
    sentences = [f"For {first.title}."] * (among_others and not more)
    if not contest.ratios:
        alone = [] if contest.tied else ["Nothing else finished beside it."]
        return [*sentences, f"{name}: {words.estimate(metric, contest.best[metric])}.", *alone]
    if more:
        best = words.superlative_of(metric)
        count = len(contest.comparisons)
        sentences.append(f"{name} is proven {best} in {contest.wins} of {count} comparisons.")
        if contest.beaten:
            sentences.append(f"By geometric mean where both ran, it has {contest.shares()}.")
        if contest.losses:
            sentences.append(f"Another beats it in {len(contest.losses)}.")
        return sentences
    median = words.quantity(metric, contest.best.median(metric))
    opening = f"{name} is at {median}" if contest.tied else median
    sentences.append(f"{opening}: {contest.shares()}." if contest.beaten else f"{opening}.")
    return [*sentences, f"That is from {words.counted(contest.best.rounds, 'paired round')}."]


def _metric_card(contest: Contest, taken: Iterable[str], among_others: bool) -> Card:
    sentences = _evidence(contest, among_others)
    if contest.close and contest.has_intervals:
        sentences.append(f"It cannot be told apart from {words.few(contest.close)}.")
    if contest.strangers:
        sentences.append(f"It has no ratio to {words.counted(len(contest.strangers), 'other')}.")
    if contest.failed:
        sentences.append(f"Left out for failing: {words.few(contest.failed)}.")
    if not contest.ratios:
        headline = "Nothing to compare"
    elif contest.tied:
        headline = words.TOO_CLOSE.capitalize() if contest.close else "Not all were compared"
    else:
        headline = contest.name
    anchor, taken = words.superlative_of(contest.metric), list(taken)
    title = anchor.capitalize()
    if anchor in taken or anchor in ("highest", "lowest"):
        anchor = f"{anchor}-{len(taken)}"
    if "-" in anchor or contest.metric not in _PLAIN_METRICS:
        title += f": {words.metric_title(contest.metric)}"
    return Card(anchor, title, headline, sentences, [] if contest.tied else contest.usage())


def _recommendation(chosen: Contest, others: Sequence[Contest]) -> Card:
    several = len(chosen.comparisons) > 1
    sentences = [
        f"With 95% confidence, it beats {words.few(chosen.beaten)} in "
        f"{words.metric_title(chosen.metric)}"
        f"{', on average over the comparisons that they share' * several}: "
        f"it has {chosen.shares()}."
    ]
    if chosen.losses:
        titles = [each.title for each in chosen.losses]
        sentences.append(f"It is not the best everywhere. It loses in {words.few(titles)}.")
    for other in others:
        if other.metric != chosen.metric and chosen.name in other.beaten:
            cost = words.ratio(other.ratios[chosen.name].inverse())
            sentences.append(
                f"It has {cost} the {words.metric_title(other.metric)} of {other.name}."
            )
    return Card("recommendation", "Recommendation", f"Use {chosen.name}", sentences, chosen.usage())


def _no_recommendation(leading: Contest) -> Card:
    sentences, metric = _doubts(leading), words.metric_title(leading.metric)
    if leading.beaten:
        sentences.insert(
            0, f"With 95% confidence, {leading.name} beats {words.few(leading.beaten)} in {metric}."
        )
    candidates = leading.usage(*leading.close)
    headline = "No allocator is proven best"
    return Card("recommendation", "Recommendation", headline, sentences, candidates=candidates)


def cards(
    judged: Iterable[Json], files: Sequence[Source], shown: Sequence[Comparison], is_whole: bool
) -> tuple[Card | None, list[Card]]:
    """The recommendation, and the best in each metric. `is_whole`: one file, with all it holds."""
    contests = [Contest(stored, files, shown) for stored in judged]
    if len(shown) > 1:  # one lone figure would say nothing of the rest
        contests = [each for each in contests if each.ratios or each.tied or each.failed]
    found: dict[str, Card] = {}
    for contest in contests:
        card = _metric_card(contest, found, len(shown) > 1)
        found[card.anchor] = card
    by_metric = sorted(found.values(), key=lambda c: c.anchor.startswith(("fastest-", "leanest-")))
    if not contests or contests[0].best.compare or not (contests[0].ratios or contests[0].tied):
        top = None
    elif is_whole and (stored := files[0].result.stored["recommendation"]):
        top = _recommendation(Contest(stored, files, shown), contests)
    elif is_whole or contests[0].tied:
        top = _no_recommendation(contests[0])
    else:
        top = _recommendation(contests[0], contests)
    if top and contests[0].failed:
        top.sentences.append(f"Left out for failing: {words.few(contests[0].failed)}.")
    # Each line to type is given once.
    given = set(top.usage if top else [])
    for card in by_metric:
        card.usage = [each for each in card.usage if each not in given]
        given.update(card.usage)
        if len(by_metric) > _MOST_CARDS_WITH_LINES:
            card.unfolded, card.more = 0, "How to run it"
    return top, by_metric
