"""Put each model at the operating point that was asked for: its threshold, and the prevalence that it will meet."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from evalreport.errors import InputError, listing, quote, unknown
from evalreport.formatting import exact, in_sentence, percent
from evalreport.inference.measure import scored
from evalreport.predictions import Predictions
from evalreport.results import Choice
from evalreport.rows import Codes, Context, Dataset
from evalreport.settings import Settings, as_number
from evalreport.tasks.binary import rules
from evalreport.tasks.binary.rules import ThresholdRule
from evalreport.tasks.binary.steering import steering_of
from evalreport.tasks.binary.thresholds import has_both_classes

_RULE = re.compile(r"(flagged)\s*<=?\s*(\S+)|(recall|sensitivity|specificity|precision|ppv)\s*>=?\s*(\S+)")
_BUILDERS = {
    "flagged": rules.for_capacity,
    "recall": rules.for_recall,
    "sensitivity": rules.for_recall,
    "specificity": rules.for_specificity,
    "precision": rules.for_precision,
    "ppv": rules.for_precision,
}

Models = dict[str, Predictions]


def prepare(dataset: Dataset, settings: Settings) -> Dataset:
    """Apply --prevalence and then --threshold, so that every metric, comparison, slice and gate uses them."""
    models: dict[str, Any] = dict(dataset.models)
    choices = list(dataset.choices)
    if settings.prevalence is not None:
        models = _at_prevalence(models, settings.prevalence)
        reason = "each class is weighted to that share"
        choices.append(
            Choice(subject="Prevalence", value=percent(settings.prevalence), reason=reason, flag="--prevalence")
        )
    for name, wanted in _wanted(models, settings).items():
        models[name], value, reason = _apply(models[name], wanted, settings.seed)
        is_shared = len(models) == 1 or (len(settings.threshold) == 1 and as_number(settings.threshold[0]) is not None)
        whose = "" if is_shared else f"{name}: "
        choices.append(Choice(subject="Threshold", value=whose + value, reason=reason, flag="--threshold"))
    return replace(dataset, models=models, choices=tuple(dict.fromkeys(choices)))


def _at_prevalence(models: Models, prevalence: float) -> Models:
    """Weigh the classes of each split so that positives have that share. Recall and specificity do not move."""
    contexts: dict[Context, Context] = {}
    for rows in models.values():
        context = rows.context
        if context not in contexts:
            split = 0 if context.split is None else context.split.codes.astype(np.int64)
            cell = 2 * split + rows.truth
            sizes = np.bincount(cell, rows.sample_weight, 2 * int(np.max(split)) + 2).reshape(-1, 2)
            if (sizes.any(axis=1) != sizes.all(axis=1)).any():
                raise InputError("--prevalence needs rows of both classes in every split. Add them, or remove it.")
            factors = np.array([1 - prevalence, prevalence]) * sizes.sum(axis=1, keepdims=True) / sizes.clip(1e-300)
            weight = factors.ravel()[cell] * (1 if context.weight is None else context.weight)
            contexts[context] = replace(context, weight=weight)
    return {name: rows.replace(context=contexts[rows.context]) for name, rows in models.items()}


def _wanted(models: Models, settings: Settings) -> dict[str, float | ThresholdRule]:
    """Read --threshold for each model that has scores. An entry that names no model serves all the others."""
    with_scores = {name: rows for name, rows in models.items() if rows.score is not None}
    named, general = {}, []
    for text in settings.threshold:
        model = next((name for name in models if text.startswith(f"{name}=")), None)
        if model is None and re.search("[^<>]=", text):
            raise unknown("model", text.rpartition("=")[0], models, "--threshold")
        if model is None:
            general.append(text)
        elif model not in with_scores:
            raise InputError(f"{quote(model)} has no scores for --threshold, only labels.")
        else:
            named[model] = _parse(text.removeprefix(f"{model}="), models[model])
    if len(general) > 1:
        raise InputError(f"--threshold is given as {listing(general)}. Give one, or one for each model as MODEL=0.3.")
    rest = {name: rows for name, rows in with_scores.items() if name not in named and general}
    if general and (number := as_number(general[0])) is not None:
        _refuse_mixed_scales(rest, number)
    return {name: _parse(general[0], rows) for name, rows in rest.items()} | named


def _parse(text: str, rows: Predictions) -> float | ThresholdRule:
    plain, number = text.strip().casefold(), as_number(text)
    if number is not None and math.isfinite(number):
        return rows.as_written(number)
    if plain == "f1":
        return rules.BEST_F1
    if plain == "cost":
        if rows.costs is None:
            raise InputError("The lowest cost needs the price of each mistake. Give --cost-fp and --cost-fn.")
        return rules.lowest_cost(rows.costs)
    if match := _RULE.fullmatch(plain):
        metric, bound = filter(None, match.groups())
        share = (as_number(bound.removesuffix("%")) or 0) / (100 if bound.endswith("%") else 1)
        if 0 < share <= 1:
            return _BUILDERS[metric](share)
    raise InputError(
        f"--threshold cannot be {quote(text)}. Give a finite number, cost, f1, or a rule with a share from 0 to 1: "
        "'flagged<=0.01', 'recall>=0.9', 'specificity>=0.95' or 'precision>=0.8'."
    )


def _refuse_mixed_scales(models: Mapping[str, Predictions], number: float) -> None:
    """Refuse one number for scores of different kinds, or for measurements that do not all lie around it."""
    kinds, outside = {}, []
    for name, rows in models.items():
        scores = np.asarray(scored(rows).score)
        if rows.forfeited is not None:  # Stand-ins for missing answers have made its scores mere ranks.
            continue
        kinds[name] = (rows.probabilistic, rows.scale)
        if not rows.probabilistic and not scores.min() <= rows.as_written(number) <= scores.max():
            outside.append(name)
    if len(set(kinds.values())) > 1 or 0 < len(outside) < len(models):
        raise InputError(
            f"The scores of {listing(models, 4)} are on different scales, so one number cannot serve them all. "
            f"Give each its own, as in --threshold {quote(f'{next(iter(models))}={exact(number)}')}, or a rule that "
            "each meets, as in --threshold 'recall>=0.9'."
        )


def _apply(rows: Predictions, wanted: float | ThresholdRule, seed: int) -> tuple[Predictions, str, str]:
    """Label the rows, and give the threshold and the reason for it in words."""
    if not isinstance(wanted, ThresholdRule):
        return _cut(rows, wanted, "as given"), exact(rows.as_written(wanted)), "as given"
    whole = rows.take(np.arange(len(rows)))  # Its index then leads back to these rows.
    splits = {name: scored(whole.take(own)) for name, own in rows.context.split.parts()} if rows.context.split else {}
    leading = splits[next(reversed(splits))] if splits else scored(whole)
    validation = splits.get("validation")
    if validation is leading or validation is None or not has_both_classes(validation) or rows.fold is not None:
        validation = None
    if validation is None and not has_both_classes(leading):
        raise InputError("A rule for --threshold needs rows of both classes to be tuned on. Give a number.")
    threshold = rules.tune(wanted, leading if validation is None else validation)
    labelled = _cut(rows, threshold, wanted.name)
    how = "chosen on the validation split"
    if threshold is None:
        return labelled, "none", f"{in_sentence(wanted.name)} is met only by flagging nothing"
    if validation is None and leading.count is not None and leading.group is None:
        how = "chosen on these counted rows, which cannot be parted"
    elif validation is None:
        dealt = rules.deal(leading, np.random.default_rng(seed))
        assert labelled.pred is not None
        labelled.pred[leading.index] = (
            rules.CrossFit(dealt, rules.candidates_for(wanted, leading)).labelled(wanted).pred
        )
        labelled = _forfeiting(labelled)
        labelled = _with_steering(labelled, np.asarray(leading.index), wanted)
        how = "each row is judged by a threshold chosen without it"
    return labelled, exact(rows.as_written(threshold)), f"{in_sentence(wanted.name)}; {how}"


def _with_steering(rows: Predictions, tuned_on: Codes, rule: ThresholdRule) -> Predictions:
    own = steering_of(rows.take(tuned_on), rule.holds) if rule.holds else None
    if own is None:
        return rows
    steering = np.zeros((len(rows), 3), order="F")
    steering[tuned_on] = own
    return rows.replace(steering=steering)


def _cut(rows: Predictions, threshold: float | None, rule: str) -> Predictions:
    assert rows.score is not None
    pred = (rows.score >= (np.inf if threshold is None else threshold)).view(np.int8)
    return _forfeiting(rows.replace(pred=pred, threshold=threshold, rule=rule))


def _forfeiting(rows: Predictions) -> Predictions:
    """Keep the rows that count as mistakes wrong, whatever the threshold."""
    if rows.forfeited is None or rows.pred is None:
        return rows
    return rows.replace(pred=np.where(rows.forfeited > 0, 1 - rows.truth, rows.pred).astype(np.int8))
