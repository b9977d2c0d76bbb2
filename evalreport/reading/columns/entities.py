"""Rules for the identifier whose rows belong together, such as one patient's, and for what to call them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np
from scipy.special import chdtri

from evalreport.errors import InputError
from evalreport.formatting import series
from evalreport.reading.columns.agreement import are_twins
from evalreport.reading.columns.draft import Draft
from evalreport.reading.columns.same_rows import comes_once_in_each_copy
from evalreport.reading.columns.spec import Decision
from evalreport.reading.columns.vocabulary import entity_named, may_name_entities
from evalreport.reading.sources.notation import squash
from evalreport.reading.values.identifiers import read_identifiers
from evalreport.reading.values.numbers import kind_of, read_any_numbers
from evalreport.results import Choice
from evalreport.rows import Floats

FEWEST_UNKNOWN = 5
"""With fewer values, a column such as plan_id is more likely a code for a category."""


def repeating_identifier(draft: Draft) -> Decision | None:
    """Take an identifier whose values repeat. Of several, take the one within which the errors are most alike."""
    names = [name for name in candidates(draft) if not comes_once_in_each_copy(draft, name)]
    errors = list(rough_errors(draft)) if len(names) > 1 else []
    return most_alike(names, lambda name: least_design_effect(draft, name, errors))


def most_alike(names: Sequence[str], design_effect: Callable[[str], tuple[float, int]]) -> Decision | None:
    """Choose among identifiers whose values repeat."""
    if len(names) < 2:
        return Decision(names[0], "its values repeat, so the intervals take each as one unit") if names else None
    best = max(names, key=design_effect)
    others = series(name for name in names if name != best)
    note = Choice(subject="Not used", value=others, reason="errors are less alike within its values", flag="--group")
    return Decision(best, "its values repeat, and the errors within each are alike", notes=(note,))


def name_of_the_unit(draft: Draft) -> Decision:
    """Call the groups, or else the cases, what their column does."""
    roles = draft.spec.roles
    if "group" in roles:
        return Decision(entity_named(roles["group"]))
    named = [name for name in filter(None, (roles.get("id"), *candidates(draft))) if entity_named(name)]
    return Decision(next((entity_named(name) for name in named if comes_once_in_each_copy(draft, name)), None))


def candidates(draft: Draft) -> Iterator[str]:
    """Yield the free columns that may name what rows share, whether or not their values repeat."""
    table, spec = draft.table, draft.spec
    skipped = {*spec.slices.values(), *table.repeated}
    answers = [*filter(None, [spec.roles.get("truth")]), *(model.label for model in spec.models[:1] if model.label)]
    features = [name for name in draft.features if name not in spec.roles.values()]
    for name in dict.fromkeys([*draft.unclaimed, *features]):
        if name in skipped or not may_name_entities(name) or "[]" in table.head(name):
            continue
        is_sure = entity_named(name) and squash(name).endswith("id")
        values = table.count_distinct(name)
        is_measure = kind_of(table, name) == "fraction"
        # A truth under another name, such as species_id, would leave as many units as there are classes.
        is_answer = values <= 1000 and not is_sure and any(are_twins(table, name, answer) for answer in answers)
        if values >= (2 if is_sure else FEWEST_UNKNOWN) and not (is_measure or is_answer) and _holds_cases(draft, name):
            yield name


def _holds_cases(draft: Draft, name: str) -> bool:
    """Tell whether each id lies in one group, where an id's rows are samples that will be joined."""
    if "truth" in draft.spec.roles or "id" not in draft.spec.roles:
        return True
    ids, groups = (read_identifiers([(draft.table, own)])[0].codes for own in (draft.spec.roles["id"], name))
    group_of = np.zeros(ids.max() + 1, groups.dtype)
    group_of[ids] = groups
    return bool(groups.min() >= 0 and np.array_equal(group_of[ids], groups))


def rough_errors(draft: Draft) -> Iterator[Floats]:
    """Yield numbers by row that move with the first model's errors, before it is known what its values mean."""
    table, truth, answer = draft.table, draft.spec.roles.get("truth"), draft.spec.models[0].used[0]
    said = _numbers(draft, answer)
    if truth is None:
        yield from [] if said is None else [said]
    elif said is not None and kind_of(table, truth) != "text" and table.count_distinct(truth) > 20:
        residuals = said - read_any_numbers(table, truth, draft.settings.na_value)
        yield from (residuals, np.abs(residuals))
    elif said is not None and kind_of(table, answer) == "fraction":
        classes = table.distinct(truth)[0].astype(np.int64) + 1
        centred = said - (np.bincount(classes, np.nan_to_num(said)) / np.bincount(classes).clip(1))[classes]
        yield from (centred, centred * (-1.0) ** classes)
    elif "[]" not in table.head(answer):
        true, predicted = read_identifiers([(table, truth), (table, answer)])
        yield (true.codes == predicted.codes).astype(float)


def _numbers(draft: Draft, name: str) -> Floats | None:
    if kind_of(draft.table, name) != "text":
        with suppress(InputError):  # Its fault is named when it is read for good.
            return read_any_numbers(draft.table, name, draft.settings.na_value)
    return None


def least_design_effect(draft: Draft, name: str, errors: Iterable[Floats], risk: float = 0.05) -> tuple[float, int]:
    """Give a lower bound of how far a column's groups inflate a variance, so that chance does not pick a coarse one.

    The number of groups breaks a tie.
    """
    codes = draft.table.distinct(name)[0]
    known, groups = codes >= 0, int(codes.max()) + 1
    effects = [1.0]
    for values in errors:
        kept = known & (np.abs(values) < 1e50)
        centred = values[kept] - values[kept].mean() if kept.any() else values[kept]
        sums = np.bincount(codes[kept], centred)
        effects.append(float(sums @ sums / (centred @ centred or 1)) * groups / float(chdtri(groups - 1, risk)))
    return max(effects), groups
