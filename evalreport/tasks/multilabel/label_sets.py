"""The rows of this task: sparse matrices with a column for each label."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from evalreport.predictions import Predictions
from evalreport.rows import Array, Codes, Column, Floats, Rows, summary

Matrix: TypeAlias = Any
"""A `csr_array` of shape (n, labels) that holds a 1 where a label applies."""


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelSets(Rows):
    """One model's labels and scores. `classes` names the labels."""

    PER_ROW = ("truth", "pred", "score", "true_set")

    truth: Matrix
    pred: Matrix | None = None
    """None where scores only rank."""
    score: Any = None
    """Column-major, or sparse with 0 for what is not listed."""
    threshold: float | None = None
    """What made `pred` from `score`. None where the labels came with the data."""
    true_set: Codes
    set_names: Sequence[str]

    @property
    def weights(self) -> Floats:
        """What each row adds to a total."""
        return np.ones(len(self)) if self.sample_weight is None else self.sample_weight

    def truths(self) -> Column:
        """Give each row's true set as one value."""
        return Column(self.true_set, self.set_names)

    def answers(self) -> Iterator[Array]:
        """Yield a digest of each row's labels, then of its scores, to which a label adds by its name alone."""
        salts = np.array([zlib.crc32(name.encode(errors="replace")) for name in self.classes], float)
        yield from (matrix @ salts for matrix in (self.pred, self.score) if matrix is not None)

    def arguments(self, scores: bool) -> tuple[Array, Array]:
        """Give the dense truth beside the scores, or beside the predictions."""
        answers: Any = self.score if scores else self.pred
        return self.truth.toarray(), answers.toarray() if sparse.issparse(answers) else answers

    def scores_of(self, label: int) -> Floats:
        """Give one label's score in each row."""
        scores: Floats = _column(self, "score", label) if sparse.issparse(self.score) else self.score[:, label]
        return scores

    def alone(self, label: int) -> Predictions:
        """View one label's scores as a binary problem."""
        return Predictions(
            truth=_column(self, "truth", label),
            score=self.scores_of(label),
            classes=(f"without {self.classes[label]}", self.classes[label]),
            context=self.context,
            index=self.index,
            case=self.case,
        )


@summary
def by_label(rows: LabelSets, field: str) -> Any:
    """Store a matrix column by column."""
    return getattr(rows, field).tocsc()


def rows_with(columns: Any, label: int) -> Codes:
    """List the rows in one column of a matrix that is stored by column."""
    found: Codes = columns.indices[columns.indptr[label] : columns.indptr[label + 1]]
    return found


def _column(rows: LabelSets, field: str, label: int) -> Array:
    columns = by_label(rows, field)
    dense = np.zeros(len(rows), columns.dtype)
    dense[rows_with(columns, label)] = columns.data[columns.indptr[label] : columns.indptr[label + 1]]
    return dense


def of_columns(rows: Sequence[Codes], size: int) -> Matrix:
    """Make a matrix from the rows that have each label."""
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csc_array((np.ones(starts[-1], np.int8), np.concatenate(rows), starts), (size, len(rows))).tocsr()
