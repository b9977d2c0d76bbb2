"""The rows of the tasks that set one prediction beside one truth."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from evalreport.rows import Array, Column, Floats, Rows

NO_ANSWER = "(no prediction)"
"""With --missing wrong, the last of several classes: no row truly is of it, and no average includes it."""

MedianOf = Callable[[Rows], float | None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictions(Rows):
    """One model's labels, values or clusters, and its scores. Two classes are always (negative, positive)."""

    PER_ROW: ClassVar[tuple[str, ...]] = ("truth", "pred", "score", "quantiles", "stakes", "steering")

    truth: Array
    """Codes into `classes`, or floats for regression."""
    pred: Array | None = None
    """Codes into `classes` or `clusters`, or floats. None where scores only rank."""
    score: Floats | None = None
    """The positive class's score, or for multiclass a column-major matrix with a column per class."""
    probabilistic: bool = False
    """Whether the scores give probabilities."""
    scale: Literal["percent", "logit", "negated"] | None = None
    """How `score` and `threshold` are written, if not plainly. Where lower means positive, both are negated."""
    threshold: float | None = None
    """The threshold that made `pred` from `score`. None where the labels came with the data."""
    rule: str | None = None
    """How the user chose the threshold, in words. None where nobody did."""
    steering: Floats | None = None
    """How each row moves a threshold that a rule set on these rows, and what that does to its label. Shape (n, 3)."""
    quantiles: Floats | None = None
    """Predicted quantiles of an amount: a column-major matrix with a column per level, and NaN where one is missing."""
    levels: tuple[float, ...] = ()
    """Theirs, ascending. Empty where they are two bounds of an unknown level."""
    clusters: Sequence[str] = ()
    costs: tuple[float, float] | None = None
    """What a false positive and a false negative cost. With `stakes`, both are 1."""
    stakes: Floats | None = None
    """What a mistake costs in each row, where that differs between the rows of a class."""
    averaged: Array | None = None
    """Marks the classes of a macro average. None for those that are true or predicted in these rows."""
    median_of: MedianOf | None = None
    """Where an engine reduced the rows, what finds the median error behind a part of them."""
    dummy_median_of: MedianOf | None = None
    rankings: Mapping[int, Callable[["Predictions"], "Predictions | None"]] = field(default_factory=dict)
    """Likewise, by class: what gives the finely binned scores behind a part, as that class against the rest."""

    @property
    def labels(self) -> Column | None:
        """The predicted classes or clusters."""
        names = self.clusters or self.classes
        return Column(self.pred, names) if names and self.pred is not None else None

    @property
    def true_classes(self) -> tuple[str, ...]:
        """The classes that a row can truly be of."""
        return self.classes[:-1] if self.classes[-1:] == (NO_ANSWER,) and self.forfeited is not None else self.classes

    @property
    def probabilities(self) -> Floats:
        """Probabilistic scores, from 0 to 1."""
        assert self.score is not None
        if self.scale == "logit":
            return np.exp(-np.logaddexp(0, -self.score))
        return self.score / 100 if self.scale == "percent" else self.score

    def as_written(self, score: float) -> float:
        """Put a score or a threshold back on the user's own scale."""
        return 0.0 - score if self.scale == "negated" else score

    def arguments(self, scores: bool) -> tuple[Array, Array]:
        """Give the truth beside the scores, or beside the predictions."""
        return self.truth, np.asarray(self.score if scores else self.pred)

    def amounts(self, place: int) -> dict[str, float]:
        """Give one row's true and predicted value."""
        assert self.pred is not None
        return {"truth": float(self.truth[place]), "predicted": float(self.pred[place])}

    def truths(self) -> Column | Array:
        """Give the true classes or values."""
        return Column(self.truth, self.true_classes) if self.classes else self.truth

    def answers(self) -> Iterator[Column | Array]:
        """Yield the predictions, then each column of scores."""
        if self.pred is not None:
            yield self.labels or self.pred
        for matrix in (self.score, self.quantiles):
            if matrix is not None:
                yield from np.atleast_2d(matrix.T)
