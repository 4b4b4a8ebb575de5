"""From the shape of a date or a time of day to the `strptime` formats that it may be in."""

import functools
import re
from typing import NamedTuple

ISO = "%Y-%m-%d"
MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    r"sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
_MONTH_NAME = re.compile(rf"(?<![a-z])({MONTH})(?![a-z])(?:\.(?= ))?", re.IGNORECASE)
_ORNAMENT = re.compile(rf"^{WEEKDAY}\.?,? +|(?<=\d)(?:st|nd|rd|th)\b", re.IGNORECASE | re.MULTILINE)
_SHAPE = re.compile(
    r"(?P<date>.*?)(?:(?P<joint>^|T|,? +(?:at )?)"
    r"(?P<hour>[09]9{0,2}):99(?P<seconds>:99(?P<part>\.9{1,9})?)?"
    r"(?P<half> ?[AaPp][Mm])?(?P<zone> ?(?:Z|UTC|GMT|[-+]99(?::?99)?))?)?"
)
_LAYOUTS = re.compile(
    r"(?:Y|#)(-|/|\. ?)#\1#|#(-|/|\. ?)#\2Y|Y[-/]#|#[-/]Y|"
    r"(?:#[-/. ]{0,2}b|b[-/. ]{0,2}#)[-/., ]{0,2}[Y#]|Y[-/ ]b(?:[-/ ]#)?|b[-/, ]{1,2}Y|"
)
# For the fields of a layout, what they may be. A higher rank is taken only if it reads more rows.
_ORDERS = {
    "": {"": 0},
    "Y##": {"Ymd": 0},
    "##Y": {"dmY": 0, "mdY": 0},
    "###": {"dmy": 0, "mdy": 0, "ymd": 1},
    "Y#": {"Ym": 0},
    "#Y": {"mY": 0},
    "#bY": {"dbY": 0},
    "#b#": {"dby": 0},
    "b#Y": {"bdY": 0},
    "b##": {"bdy": 0},
    "Yb#": {"Ybd": 0},
    "Yb": {"Yb": 0},
    "bY": {"bY": 0},
}


class Form(NamedTuple):
    # The date with Y for four digits, # for one or two, and b for a month's name.
    layout: str
    # The format of what follows the date, and where that starts.
    clock: str
    cut: int
    zoned: bool
    short_day: bool
    short_hour: bool
    long_month: bool


def tidy_names(text: str) -> str:
    """With months in three letters, and without weekdays and the endings of ordinals."""
    return _MONTH_NAME.sub(lambda name: name[1][:3], _ORNAMENT.sub("", text))


@functools.lru_cache(maxsize=1024)
def form_of(shape: str) -> Form | None:
    found = _SHAPE.fullmatch(shape)
    if not shape or found is None or re.search(r"[#%]|\b[Yb]\b|9[Yb]\b", shape):
        return None
    date = found["date"].replace("0", "9")
    tidy = tidy_names(date)
    layout = re.sub("99?", "#", _MONTH_NAME.sub("b", tidy).replace("9999", "Y"))
    short_year = layout.count("#") + layout.count("b") == 3 and "Y" not in layout
    if not _LAYOUTS.fullmatch(layout) or "##" in layout or (short_year and tidy[-2:] != "99"):
        return None
    # Without a date, a zone has no offset. Without a day, 2020-1 is likelier a term than a month.
    if (found["zone"] and not layout) or (layout[:1] == "Y" and len(layout) == 3 and len(tidy) < 7):
        return None
    month = _MONTH_NAME.search(date)
    return Form(
        layout,
        _clock(found) if found["hour"] else "",
        len(date),
        zoned=bool(found["zone"]),
        short_day=re.search("(?<!9)9(?!9)", date) is not None,
        short_hour=found["hour"] == "9",
        long_month=month is not None and len(month[1]) > 4,
    )


def _clock(found: re.Match[str]) -> str:
    hour, half = ("%I", re.sub(r"\w+", "%p", found["half"])) if found["half"] else ("%H", "")
    seconds = ":%S.%f" if found["part"] else ":%S" if found["seconds"] else ""
    zone = re.sub(r"[-+].*", "%z", found["zone"] or "")
    return f"{found['joint']}{hour}:%M{seconds}{half}{zone}"


@functools.cache
def orders_of(layout: str) -> dict[str, int]:
    """The formats of a layout, each with its rank."""
    ranks = dict(_ORDERS[re.sub("[^Yb#]", "", layout)])
    for order in ranks:
        # Dotted dates put the day first, and only dashed ones commonly the year.
        if order[:2] == "md" and "." in layout:
            ranks[order] = 1
        elif order == "ymd" and "-" in layout:
            ranks[order] = 0
    pattern = re.sub("[Yb#]", "%{}", layout)
    return {pattern.format(*order): rank for order, rank in ranks.items()}
