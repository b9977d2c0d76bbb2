"""Findings about how the numbers were obtained."""

from collections.abc import Iterator

from msgspec.structs import replace
from scipy.special import ndtri

from evalreport import formatting as fmt
from evalreport import wording
from evalreport.checks.finding import Finding, Remark, candidates, defined, each_model
from evalreport.inference.differences import unpaired
from evalreport.inference.intervals import standard_error
from evalreport.inference.multiplicity import ALPHA
from evalreport.results import Estimate, Result

MANY_LOOKS = 10


def _really_worse(result: Result, estimate: Estimate, reference: Estimate, alpha: float = ALPHA) -> bool:
    """Tell whether one set of rows scores worse than another, both surely and by enough to matter."""
    if reference.low is None and estimate.low is not None:  # No error on any row leaves no interval.
        reference = replace(reference, low=reference.value, high=reference.value)
    test = unpaired(estimate, reference, result.confidence)
    if test is None or estimate.value is None or reference.value is None:
        return False
    return test.p_value < alpha and result.info(estimate.metric).falls_short(estimate.value, reference.value)


def _gap_to_training(result: Result, model: str) -> Remark | None:
    train, held_out = result.find(result.primary, model, split="train"), result.find(result.primary, model)
    if train is None or held_out is None or not _really_worse(result, held_out, train):
        return None
    return Remark(
        f"{wording.subject(result, model)} fits its training rows better than new ones: its "
        f"{wording.title(result)} is {wording.value(result, train)} in training, and "
        f"{wording.value(result, held_out)}{wording.interval(result, held_out)} on the {result.split} rows.",
        f"Quote only the {result.split} figure. More data or a simpler model may raise it.",
    )


def _overfit(result: Result) -> Iterator[Remark]:
    if result.split == "train":
        yield Remark(
            "These are training rows only. The scores show how well the model remembers, not how well it predicts.",
            "Evaluate on rows that it has never seen.",
        )
    else:
        yield from each_model(_gap_to_training)(result)


def _leakage(result: Result) -> Iterator[Remark]:
    for leak in result.leaks or ():
        examples = fmt.series(fmt.shorten(example, 40) for example in leak.examples)
        if leak.what == "time":
            yield Remark(
                f"{leak.count:,} of {leak.total:,} {result.split} rows are older than the newest training row"
                f"{f', such as those of {examples}' if leak.examples else ''}.",
                "If the model is to predict the future, split by time.",
                status="info",
            )
            continue
        verb = "occurs" if leak.count == 1 else "occur"
        if leak.guessed:
            yield Remark(
                f"{leak.count:,} of {wording.entities(result, leak.total)} {verb} in more than one "
                f"{leak.across.removesuffix('s')}. That is fair if the model will meet the same ones again.",
                "If it is meant for new ones, these results flatter it: keep the rows of each together, and retrain.",
                section=leak.across,
                status="info",
            )
            continue
        advice = f"Split again, keeping all rows of each {leak.what} together, and retrain."
        if leak.across == "folds":
            advice += " If these are repeats, number them in a repeat column."
        yield Remark(
            f"{leak.count:,} of {leak.total:,} {leak.what}s {verb} in more than one {leak.across.removesuffix('s')}"
            f"{f', such as {examples}' if leak.examples else ''}. The model is scored on cases like those that it "
            "learnt from, so the results flatter it.",
            advice,
            section=leak.across,
        )


def _selection_bias(result: Result) -> Iterator[Remark]:
    raw = defined(result.find(result.primary))
    corrected = defined(result.find(result.primary, variant="selection_corrected"))
    if raw is None or corrected is None:
        return
    error = standard_error(raw.estimate, result.confidence) or 0
    material = 0.01 if result.info(result.primary).unitless else 0.02 * abs(raw.value)
    if abs(raw.value - corrected.value) < max(error, material):
        return
    tried = sum(model != result.baseline for model in result.models)
    yield Remark(
        f"{fmt.name(result.lead)} was picked as the best of {tried:,} on the same {result.units} that score it, "
        f"so luck is part of its {wording.title(result)} of {wording.value(result, raw.estimate)}. "
        f"On fresh {result.units} expect about {wording.value(result, corrected.estimate)}.",
        "Quote the corrected figure, or confirm the winner on rows that had no part in the choice.",
        model=result.lead,
    )


def _test_reuse(result: Result) -> Iterator[Remark]:
    looks = len(result.looks)
    if looks < MANY_LOOKS:
        return
    if not result.looks_certain:
        seen = (
            f"The ledger holds {looks:,} looks at rows with these class counts. Without ids or a telling order "
            "of the rows, it cannot know whether they were one test set."
        )
        yield Remark(seen, "Give each row an id.", status="info")
        return
    seen = f"This {result.split or 'test'} set has now been looked at {looks:,} times."
    own = result.find(result.primary)
    values = [look.value for look in result.looks if look.value is not None]
    if own and values and (error := standard_error(own, result.confidence)):
        gain = error * _expected_maximum(looks)  # Similar models gain less than independent ones.
        best = max(values, key=result.info(result.primary).oriented)
        seen += (
            f" Keeping the best of so many tries can gain up to about {fmt.number(gain, 2)} by luck alone, "
            f"and the best {wording.title(result)} so far is {fmt.number(best)}."
        )
    yield Remark(seen, "Confirm the final model on fresh data.")


def _expected_maximum(n: int) -> float:
    """Approximate the mean of the largest of n standard normal draws: Φ⁻¹((n − 3/8) / (n + 1/4)) (Blom, 1958)."""
    return float(ndtri((n - 0.375) / (n + 0.25)))


def _lacks_ledger(result: Result) -> str | None:
    # Many test sets are balanced, but other class counts seldom come again by chance.
    balanced = result.sample is not None and len(set(result.sample.class_rows.values())) == 1
    if len(result.looks) + (0 if balanced else result.lookalikes) >= MANY_LOOKS:
        return "no ids tell one test set from another"
    return None if result.looks else "there is no --ledger"


def _degrading(result: Result, model: str) -> Remark | None:
    evidence = result.evidence_of(model)
    # A part of the span shows less of how long errors last, so its interval runs short and the tests are stricter.
    # The turn was also picked as the worst of many.
    tests = ((evidence.thirds, ALPHA / 4), (evidence.change, ALPHA / 500))
    worse = [
        parts for parts, alpha in tests if parts and _really_worse(result, parts[1].estimate, parts[0].estimate, alpha)
    ]
    if not worse:
        return None
    before, after = evidence.change or worse[0]
    when = f"since about {after.name}" if evidence.change else f"in the latest rows ({after.name})"
    return Remark(
        f"{wording.subject(result, model)} has got worse: {when} its {wording.stated(result, after.estimate)}, "
        f"against {wording.value(result, before.estimate)} before ({before.name}).",
        "Expect the recent figure, not the overall one. Look for a change in the inputs, or retrain.",
    )


def _comparable(estimate: Estimate | None, reference: Estimate | None) -> bool:
    """Tell whether `_really_worse` could say yes."""
    if estimate is None or reference is None or reference.value is None:
        return False
    return estimate.low is not None or estimate.value == reference.value


def _lacks_training(result: Result) -> str | None:
    for model in candidates(result):
        train = result.find(result.primary, model, split="train")
        if train is None:
            return "there is no train split"
        if not _comparable(result.find(result.primary, model), train):
            return f"{result.primary} has no value or no interval in a split"
    return None


def _lacks_units(result: Result) -> str | None:
    if any(leak.guessed for leak in result.leaks or ()):
        return "groups that were only detected lie on both sides: confirm them with --group, or give --group ''"
    known = result.sample and (result.sample.has_ids or result.sample.groups)
    return None if known and result.leaks is not None else "there are no ids or groups across splits or folds"


def _lacks_time(result: Result) -> str | None:
    for model in candidates(result):
        if result.evidence_of(model).steady:
            continue
        thirds = result.evidence_of(model).thirds
        if thirds is None:
            return "there is no span of time: add --time"
        if not _comparable(thirds[1].estimate, thirds[0].estimate):
            return f"{result.primary} has no value or no interval in the earliest or latest rows"
    return None


LEAKAGE = Finding("leakage", 10, "splits", _leakage, _lacks_units)
SELECTION_BIAS = Finding("selection-bias", 30, "comparison", _selection_bias)
OVERFIT = Finding("overfit", 50, "splits", _overfit, _lacks_training)
DEGRADING = Finding(
    "degrading",
    60,
    "time",
    each_model(_degrading),
    _lacks_time,
    caveat="Performance has declined over time, so recent rows are the better guide.",
)
TEST_REUSE = Finding(
    "test-reuse",
    70,
    "ledger",
    _test_reuse,
    _lacks_ledger,
    caveat="These rows have been looked at so often that fresh data should confirm this.",
)
