from .. import words
from ..model import Group
from ..section import Page, Section

RESIDENT = "resident_bytes"
SLACK = 8 * 2**20


def allowed_bytes(group: Group) -> float:
    slack = 0 if group.workload == "forked-workers" else SLACK
    return 2 * group["glibc"].median(RESIDENT) + slack


def share_of_allowed(group: Group) -> float:
    return group["quarry"].median(RESIDENT) / allowed_bytes(group)


def time_multiple(group: Group) -> float:
    return group["quarry"].ratio(group["glibc"]).median


def answer_with_worst(page: Page, groups: list[Group], what: str, metric: str) -> None:
    worst = max(groups, key=lambda each: each["quarry"].ratio(each["glibc"], metric).median)
    multiple = worst["quarry"].ratio(worst["glibc"], metric).median
    ours, theirs = (words.quantity(metric, worst[n].median(metric)) for n in ("quarry", "glibc"))
    page.answer(
        f"How much more {what} than glibc can Quarry take on an awkward use of malloc?",
        f"up to {words.times(multiple)}" if multiple > 1 else "none",
        f"{ours} against {theirs} on `{worst.workload}`, the worst of {len(groups)} cases",
    )


def write(page: Page) -> None:
    groups = [group for name in SECTION.needs for group in page.result(name).groups]
    over = [group for group in groups if share_of_allowed(group) > 1]
    slow = [group for group in groups if time_multiple(group) > 2]
    for what, bound, past in (
        ("memory", "twice glibc's plus 8 MiB", over),
        ("time", "twice glibc's", slow),
    ):
        measured = f"in {len(groups) - len(past)} of {len(groups)} cases"
        page.target(f"Quarry's {what} on the hazards", f"within {bound}", measured, not past)
    answer_with_worst(page, groups, "memory", RESIDENT)
    answer_with_worst(page, groups, "time", "time_ns")
    above = sum(each["quarry"].median(RESIDENT) > each["glibc"].median(RESIDENT) for each in groups)
    page.text(
        "Quarry is designed to keep resident memory within twice glibc's plus 8 MiB, and time",
        "within twice glibc's, on every [hazard](#ordinary-uses-that-cost-dearly). Forked workers",
        f"together get no extra 8 MiB. These {len(groups)} cases vary the sizes and the order.",
        f"Quarry holds more than glibc in {above} of them. The table has each hazard's case that",
        "comes nearest to the bound on memory, and its worst multiple of glibc's time in any case.",
        *(
            f"On {each.title}, it holds {words.size(each['quarry'].median(RESIDENT))} against "
            f"glibc's {words.size(each['glibc'].median(RESIDENT))}."
            for each in over
        ),
        *(
            f"On {each.title}, it takes {words.duration(each['quarry'].median())} against glibc's "
            f"{words.duration(each['glibc'].median())}."
            for each in slow
        ),
    )
    nearest = {group.workload: group for group in sorted(groups, key=share_of_allowed)}
    slowest = {group.workload: group for group in sorted(groups, key=time_multiple)}
    page.table(
        ("hazard", "glibc", "Quarry", "the bound", "worst time"),
        [
            (
                name,
                *(words.size(group[each].median(RESIDENT)) for each in ("glibc", "quarry")),
                words.size(allowed_bytes(group)),
                words.times(time_multiple(slowest[name])),
            )
            for name, group in sorted(nearest.items())
        ],
        "lrrrr",
    )
    page.command("alloclab run quarry-memory")


SECTION = Section(53, "Quarry beside glibc on the hazards", ["quarry-memory", "hazards"], write)
