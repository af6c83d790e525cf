"""An outcome's mean or probability in words, whatever kind of phrase its author gave as `about`."""

import re

from cardlab.pipeline.analysis.summary import Column

PLURAL = re.compile(r"([a-z]+ )?[a-z]+[^siu' ]s\b")
NOUNS = re.compile(r"(number|sum|total|size|length|score|rank|value|count|share|highest|lowest)\b")


def _mean_of(about: str) -> str:
    """`cards dealt` and `tied bids` are things that are counted, and `sum of ranks` is not."""
    about = re.sub(r"^(the|an?) ", "", about)
    if about.startswith(("mean ", "average ")):
        return about
    if PLURAL.match(about):
        return f"mean number of {about}"
    is_a_noun = NOUNS.match(about) or " " not in about
    return f"mean {about}" if is_a_noun else f"mean of “{about}”"


def phrase_for(name: str, column: Column) -> str:
    """It can follow `the`. Words whose grammar is not known stand in quotes."""
    about = column.about.strip().rstrip(".?")
    if column.words:
        return f"chance that {name.replace('_', ' ')} is “{column.words[0]}”"
    return f"chance of “{about}”" if column.yes_or_no else _mean_of(about)
