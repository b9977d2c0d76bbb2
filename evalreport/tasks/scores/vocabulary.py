"""What the names and cells of a table of per-item scores say. To know another spelling, add a word here."""

import re
from collections.abc import Iterable

from evalreport.reading.columns.vocabulary import is_identifier, is_prediction, role_of
from evalreport.reading.sources.arrow import is_nested
from evalreport.reading.sources.notation import is_absent, squash, words
from evalreport.reading.sources.table import HEAD, Table
from evalreport.reading.values.numbers import first_numbers, kind_of, starts_with_shares

GRADES = {
    **dict.fromkeys(("true", "yes", "y", "pass", "passed", "correct", "success", "c"), 1.0),
    "p": 0.5,
    **dict.fromkeys(("false", "no", "fail", "failed", "incorrect", "wrong", "failure", "i", "n"), 0.0),
}
"""The words that judges write for scores. C, P, I and N are Inspect's."""

OUTCOMES = ("correct", "passed", "pass", "success", "solved", "resolved", "acc", "accuracy", "em", "match")
QUALITIES = ("faithfulness", "relevancy", "groundedness", "correctness", "helpfulness", "coherence", "rouge", "bleu")
PROMPTS = ("userinput", "question", "prompt", "input", "query", "instruction")
SYSTEMS = ("system", "agent", "provider", "llm")
ITEM = re.compile(r"(item|problem|question|prompt|doc|task|case|test|testcase|q)(id|idx|index|number|no)|item|problem")
SAMPLE = re.compile(r"(sample|epoch|trial|attempt|run|seed|rollout|completion|generation|rep(eat)?)(id|idx|index|no)?")

_TOPICS = ("category", "subject", "topic", "domain", "task", "difficulty", "language", "benchmark")
_RAGAS = re.compile(r"(context|answer|noise|semantic)_(precision|recall|entity|similarity|sensitivity).*")
_ANSWERS = ("answer", "label", "option", "choice", "class", "index", "idx", "id")
"""A correct_answer is what was due, and no verdict."""
_COSTS = re.compile(
    r"latency|cost|tokens?|seconds|duration|time|loss|errors?|perplexity|wer|cer|noise|toxic(ity)?|hallucinat.*|harmful.*"
)
_WITHOUT_COST = ("no", "non", "not", "free", "on", "within", "under", *OUTCOMES)
"""These turn a cost into a merit: error_free, on_time, token_accuracy."""


def judged(table: Table, names: Iterable[str]) -> list[str]:
    """List the columns whose names and values both say that they judge a row. Outcomes come first."""
    outcomes, qualities = [], []
    for name in names:
        parts = words(name)
        if not parts or parts[-1] in _ANSWERS or is_prediction(name):
            continue
        if set(parts) & set(OUTCOMES) and holds_scores(table, name):
            if _holds_grades(table, name) or starts_with_shares(table, name):
                outcomes.append(name)
        elif (set(parts) & set(QUALITIES) or _RAGAS.fullmatch(name)) and holds_scores(table, name):
            qualities.append(name)
    return outcomes + qualities


def holds_scores(table: Table, name: str) -> bool:
    """Tell whether most of a column's first cells are numbers or grades. A failed judge may have written the rest."""
    if all(map(is_absent, table.head(name))):
        return bool(_first_filled(table, name)) and (_holds_grades(table, name) or kind_of(table, name) != "text")
    return _holds_grades(table, name) or first_numbers(table, name) is not None


def _holds_grades(table: Table, name: str) -> bool:
    cells = _first_filled(table, name)
    return sum(cell.casefold() in GRADES for cell in cells) > len(cells) / 2


def _first_filled(table: Table, name: str) -> list[str]:
    """List the first cells that hold anything. A value that was added later has none in the first rows."""
    cells = [cell for cell in table.head(name) if not is_absent(cell)]
    if cells or name in table.repeated or is_nested(table.column(name)):
        return cells
    return [cell for cell in table.distinct(name)[1][:HEAD].to_pylist() if not is_absent(cell or "")]


def is_cost(name: str) -> bool:
    """Tell whether a name is that of something to keep low."""
    parts = words(name)
    return any(map(_COSTS.fullmatch, parts)) and not set(parts) & set(_WITHOUT_COST)


def is_prompt(name: str) -> bool:
    """Tell whether a column holds the text of an item."""
    return squash(name) in PROMPTS


def describes_an_item(name: str) -> bool:
    """Tell whether a name says which item, sample or model a row is of."""
    plain = squash(name)
    usual = plain in (*PROMPTS, *SYSTEMS, *_TOPICS) or ITEM.fullmatch(plain) or SAMPLE.fullmatch(plain)
    return bool(usual or is_identifier(name) or role_of(name))
