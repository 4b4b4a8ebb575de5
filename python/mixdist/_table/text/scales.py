"""Text that has an order: the words of common English scales, and bands of numbers."""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from .bands import band_ranks

# Each from low to high.
_SCALES = [
    scale.split(", ")
    for scale in (
        "never, almost never, hardly ever, very rarely, rarely, seldom, once in a while, "
        "occasionally, sometimes, half the time, about half the time, "
        "regularly, often, frequently, very often, very frequently, usually, most of the time, "
        "almost always, always, all the time",
        "terrible, very poor, very bad, poor, bad, fair, below average, average, typical, ok, "
        "okay, above average, good, very good, great, excellent, outstanding",
        "none, lowest, very low, low, lower, lower middle, medium low, med, medium, moderate, mid, "
        "middle, normal, average, intermediate, medium high, upper middle, upper, high, very high, "
        "highest",
        "none, absent, minimal, slight, mild, moderate, marked, severe, very severe",
        "very small, small, medium, big, large, very large, extra large",
        "not at all, none, very little, not much, a little, a little bit, slightly, some, "
        "somewhat, moderately, quite a bit, much, a lot, very, very much, a great deal, extremely",
        "first, 1st, second, 2nd, third, 3rd, fourth, 4th, fifth, 5th",
    )
]
# From the highest down, as the first that is found counts.
_SCHOOLING = [
    *map(re.compile, (
        r"ph\.?d|doctor", r"master|postgrad|^graduate", r"bachelor|^college (?:grad|degree)",
        r"associate", r"(?:some|partial) college", r"^(?:high school|hs)\b",
        r"(?:some|partial) high school", r"less than (?:high school|hs)|primary|elementary",
    ))
]  # fmt: skip
# As in "twice a week" and "monthly".
_RATE = re.compile(
    r"never|(?P<count>.*?) ?(?:times? )?(?:\b(?:a|per|every|each) (?P<period>\w+)|"
    r"\b(?P<adverb>\w+?)i?ly)(?: or (?:less|more))?"
)
_COUNTS = {"": 1, "once": 1, "twice": 2, "a few": 3, "several": 3.5, "less than once": 0.5}
_PER_YEAR = {
    "year": 1, "annual": 1, "quarter": 4, "month": 12, "week": 52, "da": 365, "day": 365,
    "night": 365, "hour": 8760,
}  # fmt: skip
# These grade any word, such as agree, satisfied or likely. The word alone counts 0.
_DEGREES = {
    "not at all": -12, "not": -10, "not very": -6, "not so": -6, "not too": -6, "slightly": -4,
    "a little": -4, "mildly": -4, "somewhat": -3, "tend to": -3, "moderately": -2, "fairly": -2,
    "mostly": -1, "pretty": -1, "quite": -1, "": 0, "very": 1, "strongly": 2, "extremely": 3,
    "completely": 4, "totally": 4, "definitely": 4,
}  # fmt: skip
_MIDDLE = -5
_DEGREE = "|".join(sorted(filter(None, _DEGREES), key=len, reverse=True))
_GRADED = re.compile(rf"(?:({_DEGREE}) )?(.+?)(?: ({_DEGREE}))?")
_NEUTRAL = re.compile(r"neutral|neither\b.*|undecided|moderate|average")
_NEGATED = re.compile(r"(?:dis|un|in|im|non ?)(.+)")
_OPPOSITES = {
    "bad": "good", "difficult": "easy", "false": "true", "negative": "positive",
    "oppose": "support", "liberal": "conservative",
}  # fmt: skip
_NON_ANSWER = re.compile(
    r"(?:i )?(?:do ?n.?t know|dk|(?:would )?(?:prefer|rather) not|refused?|declined?|unsure|"
    r"no (?:answer|opinion|response)|not (?:applicable|sure|stated|specified)|unknown|missing|"
    r"can.?t (?:say|choose)|na|.*\bn/a)\b"
)
# A column with none of these is spared a closer look.
_CUES = frozenset(" ".join(chain(_DEGREES, *_SCALES)).split())
_CUES |= {"neutral", "neither", "undecided", "school", "college", "masters", "daily", "weekly"}


def _plain(key: str) -> str:
    return key.replace("_", " ").replace("-", " ")


def is_non_answer(key: object) -> bool:
    """Whether a folded level is such as "Don't know"."""
    return isinstance(key, str) and _NON_ANSWER.match(_plain(key)) is not None


def orders(keys: Sequence[str]) -> Iterator[dict[str, float]]:
    """Each way to give three or more folded levels distinct ranks."""
    joined = " ".join(keys)
    if re.search(r"\d", joined) and len(bands := band_ranks(keys)) > 2:
        yield bands
    if _CUES.isdisjoint(_plain(joined).split()):
        return
    found: dict[int | str, dict[str, float]] = defaultdict(dict)
    for key in sorted(keys):
        for scale, rank in _places(key):
            found[scale][key] = rank
    neutral = {key: _MIDDLE for key in keys if _NEUTRAL.fullmatch(_plain(key))}
    for scale, ranks in found.items():
        ranks = ranks | neutral if isinstance(scale, str) else ranks
        steps = pairwise(sorted(ranks.values()))
        if len(ranks) > 2 and not any(math.isclose(*step) for step in steps):
            yield ranks


@functools.lru_cache(maxsize=4096)
def _places(key: str) -> list[tuple[int | str, float]]:
    """Its rank on each listed scale that has it, and on that of the word which it grades."""
    text = _plain(key)
    places: list[tuple[int | str, float]]
    places = [(number, own.index(text)) for number, own in enumerate(_SCALES) if text in own]
    if steps := [-step for step, sign in enumerate(_SCHOOLING) if sign.search(text)]:
        places.append((-1, steps[0]))
    if rate := _RATE.fullmatch(text):
        period = rate["period"] or rate["adverb"]
        if text == "never" or (rate["count"] in _COUNTS and period in _PER_YEAR):
            places.append((-2, _COUNTS[rate["count"]] * _PER_YEAR[period] if period else 0))
    text = re.sub(r"^not (.+) at all$", r"not at all \1", re.sub("^(?:yes|no), ", "", text))
    if graded := _GRADED.fullmatch(text):
        word, rank = graded[2], _DEGREES[graded[1] or graded[3] or ""]
        places.append((word, rank))
        negated = _NEGATED.fullmatch(word)
        if opposite := _OPPOSITES.get(word, negated and negated[1]):
            places.append((opposite, 2 * _MIDDLE - rank))
    return places
