"""The one look of all charts: legible on white and on near-black, and with colour blindness."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import matplotlib

INK = "#777d86"  # at least 4:1 against both of GitHub's backgrounds
WIDTH_INCHES = 8.0
PHONE_WIDTH_INCHES = 4.0

# From Okabe and Ito's palette, without the black and yellow that each vanish on one theme. The
# green and the last five are chosen to stay apart from the rest in simulated red-green blindness.
BLUE, SKY, GREEN, ORANGE, RED, PINK = (
    "#0072b2",
    "#56b4e9",
    "#1a9850",
    "#e69f00",
    "#d55e00",
    "#cc79a7",
)
VIOLET, GREY, SAND, BROWN, MAGENTA = "#9a5cf0", "#707070", "#c2b280", "#9c4a1a", "#c018a8"

_BASES = {
    "glibc": (GREY, "o"),
    "mimalloc": (SKY, "s"),
    "mimalloc3": (BLUE, "D"),
    "jemalloc": (GREEN, "^"),
    "tcmalloc": (PINK, "v"),
    "tbbmalloc": (BROWN, "h"),
    "scudo": (MAGENTA, "d"),
    "pooled": (ORANGE, "P"),
    "carved": (RED, "X"),
    "quarry": (VIOLET, "*"),
    "ideal": (SAND, "p"),
}
_SPARE_COLOURS = [BLUE, ORANGE, GREEN, PINK, SKY, RED, VIOLET, SAND, BROWN, MAGENTA, GREY]
_LARGEST_FAMILY = 3  # more lines than this in one colour cannot be followed
_MARKERS = "osD^vPX<>ph"
_VARIANT_MARKERS = "<o>Dv^sphd"
_DASHES: list[Any] = ["-", (0, (4, 2)), (0, (1, 1.5)), (0, (5, 1.5, 1, 1.5))]
_HATCHES = ["", "////", "....", "xxxx"]

matplotlib.rcdefaults()  # a user's matplotlibrc must not change committed charts
matplotlib.rcParams.update(
    dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK
    )
    | {
        "text.parse_math": False,
        "font.family": ["DejaVu Sans", "sans-serif"],
        "font.sans-serif": ["DejaVu Sans"],
        "font.size": 9,
        "figure.facecolor": "none",
        "axes.facecolor": "none",
        "axes.prop_cycle": matplotlib.cycler(color=_SPARE_COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.titley": 1.0,  # finding the place automatically lays out every axis again
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "grid.color": INK,
        "grid.alpha": 0.2,
        "hatch.linewidth": 0.6,
        "legend.frameon": False,
        "lines.linewidth": 1.6,
        "lines.markersize": 5,
        "pdf.fonttype": 42,  # TrueType: publishers refuse the default, Type 3
        "svg.fonttype": "none",
        "svg.hashsalt": "alloclab",
    }
)


@dataclass(frozen=True)
class Look:
    """Colour is never the only cue: series that share one differ in all the rest."""

    colour: str
    marker: str = "o"
    dashes: Any = "-"
    hatch: str = ""


def _base_of(spec: str) -> str | None:
    """jemalloc, for jemalloc-thp, jemalloc+usable+padded and "jemalloc, defragmented"."""
    word = "".join(each if each.isalnum() else " " for each in spec).partition(" ")[0]
    return word if word in _BASES else None


def colour(spec: str) -> str:
    """A known allocator's colour, or that of text."""
    base = _base_of(spec)
    return _BASES[base][0] if base else INK


def looks(labels: Iterable[str], specs: Mapping[str, str] | None = None) -> dict[str, Look]:
    """A look for each label. `specs` gives the allocator behind a label that does not name it."""
    bases = {label: _base_of((specs or {}).get(label, "")) or _base_of(label) for label in labels}
    families = Counter(bases.values())
    chosen: dict[str, Look] = {}
    uses: Counter[str] = Counter()

    def keeps_colour(label: str) -> bool:
        base = bases[label]
        return base is not None and (label == base or families[base] <= _LARGEST_FAMILY)

    for place, label in enumerate(
        sorted(bases, key=lambda label: (not keeps_colour(label), label != bases[label]))
    ):
        if keeps_colour(label):
            shade, marker = _BASES[bases[label] or ""]
            if uses[shade]:
                marker = _VARIANT_MARKERS.replace(marker, "")[uses[shade] - 1]
        else:
            shade = min(_SPARE_COLOURS, key=uses.__getitem__)
            taken = {look.marker for look in chosen.values() if look.colour == shade}
            markers = (_MARKERS[(place + n) % len(_MARKERS)] for n in range(len(_MARKERS)))
            marker = next((each for each in markers if each not in taken), "o")
        chosen[label] = Look(shade, marker, _DASHES[uses[shade] % 4], _HATCHES[uses[shade] % 4])
        uses[shade] += 1
    return {label: chosen[label] for label in bases}
