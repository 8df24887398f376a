"""Which of two classes is the event, to judge by their names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ..data import as_text

_ABSENT = re.compile(
    r"0|-1|-|n|no|none|false|neg|negative|absent|healthy|health|hc|control|controls|ctrl|ctl|ctr"
    r"|normal|unaffected|benign|alive|living|censored|wt|wild ?type|td|nonibd|nonresponders?"
    r"|(no|non|not|without) .+|.+ (negative|neg|free)|(healthy|normal|control) .+"
    r"|.+ (controls?|normal)"
)
_PRESENT = re.compile(
    r"\+|y|yes|true|pos|positive|present|cases?|diseased?|patients?|affected|sick|cancer|tumou?r"
    r"|malignant|dead|died|deceased|event|mutant|mutated|.+ (positive|pos)|.+\+"
)


def named_event(labels: Sequence[Any]) -> int | None:
    """Return which of two labels is the positive one by its name, or None if unclear."""
    # Words may be joined in any way, and cBioPortal writes 1:DECEASED.
    words = [re.sub(r"^\d\s*[:=]|(?<=\w)[\s_.-]+(?=\w)", " ", as_text(one)) for one in labels]
    first, second = (word.strip().casefold() for word in words)
    for negated, (one, other) in enumerate([(first, second), (second, first)]):
        if re.fullmatch(f"(n|no|non|not|un) ?{re.escape(other)}", one):  # As NR is of R.
            return 1 - negated
    for pattern, sign in ((_ABSENT, 1), (_PRESENT, 0)):
        if bool(pattern.fullmatch(first)) != bool(pattern.fullmatch(second)):
            return sign if pattern.fullmatch(first) else 1 - sign
    return None
