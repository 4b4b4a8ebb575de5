"""What a column's label says of its cells."""

import functools
import re
from collections.abc import Hashable

_WORDS = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+")
# Most words that end in "id", such as "paid", are none of these.
_ID = (
    r"(?:id|uid|uuid|guid|identifier|idnum|idno|"
    r"(?:row|obs|case|rec(?:ord)?|user|cust(?:omer)?|client|member|account|order|invoice|item|"
    r"prod(?:uct)?|trans(?:action)?|visit(?:or)?|session|event|pat(?:ient)?|person|passenger|"
    r"sub(?:j|ject)?|stud(?:ent)?|emp(?:loyee)?|resp(?:ondent)?|sample|loan|hh|household|"
    r"object|unique)(?:id|key|no))"
)
# Each is sought in the label's words, in lower case. "Income by zip" is an amount.
_OWN = r"(?<!\bby )(?<!\bper )(?<!\bin )(?<!\bof )\b"
_MEANINGS = {
    "id": rf"\b{_ID}\b",
    "key": rf"\b{_ID}\b|\b(?:key|pk|serial|rownum|seqn)$|^(?:row )?(?:index|idx)$| "
    r"(?:no|nr|number|code)$",
    "postal code": rf"{_OWN}(?:zip|plz|(?:zip|post|postal) ?code|postal)$",
    "code": rf"{_OWN}(?:{_ID}|code)$",
    "rank": r"\brank",
    "amount": r"^(?:n|no|nr|num|number) |"
    r"(?<!of )\b(?:(?:count|age|score|rating|total|amount|size|length|"
    r"quantity|qty|price|year|month|week|hour|minute|child|kid)s?|"
    r"children|days|times|cnt|freq(?:uency)?)\b",
}


@functools.lru_cache(maxsize=4096)
def meanings(label: Hashable) -> frozenset[str]:
    """Of "id", "key", "postal code", "code", "rank" and "amount"."""
    words = " ".join(_WORDS.findall(label)).lower() if isinstance(label, str) else ""
    return frozenset(name for name, pattern in _MEANINGS.items() if re.search(pattern, words))


def names_things(label: Hashable) -> bool:
    """Whether the label says that numbers in its column are no amounts."""
    return not meanings(label).isdisjoint(("key", "postal code", "code"))
