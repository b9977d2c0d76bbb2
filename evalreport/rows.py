"""What the rows of every task share: their design, and the means to select them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, ClassVar, Concatenate, ParamSpec, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from evalreport.results import Choice, Leak, RowCounts, SourceFile
from evalreport.threads import remembered

Array = NDArray[Any]
Floats = NDArray[np.float64]
Codes = NDArray[np.integer[Any]]
"""Positions in a list of names, in as small an integer type as fits. Widen them before arithmetic."""

MISSING = "(missing)"
"""The slice of the rows that lack a value."""
FEW_NUMBERS = 20
"""So many different numbers are each a slice. More are cut into bands."""
UNPLACED = "(none)"
"""The fold or repeat of rows that took no part in cross-validation, such as a final test split."""
_FEW_CODES = 6
"""So few are found faster one by one than by a sort."""

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R", bound="Rows")


@dataclass(frozen=True, eq=False)
class Column:
    """A column of repeated text: `names[codes[i]]` is the value of row i."""

    codes: Codes
    names: Sequence[str]

    def __getitem__(self, rows: Array) -> "Column":
        return Column(self.codes[rows], self.names)

    def parts(self) -> Iterator[tuple[str, Codes]]:
        """Yield each value that occurs with its rows, in the order of `names`."""
        for code, rows in rows_by_code(self.codes).items():
            yield self.names[code], rows


def code_type(size: int) -> np.dtype[Any]:
    """Find the smallest integer type that holds this size, and -1."""
    return np.min_scalar_type(-max(size, 0) - 1)


def values_of(column: Column | Array) -> Array:
    """Give a column's codes, or the numbers themselves."""
    return column.codes if isinstance(column, Column) else column


def evenly(size: int, count: Floats | None, most: int) -> Codes:
    """Pick up to so many rows at even steps, a counted row as often as it would be picked if it were written out."""
    if count is None or not count.any():
        return np.arange(0, size, size // most + 1)
    ends = np.cumsum(count)
    return ends.searchsorted(np.arange(0, ends[-1], ends[-1] // most + 1), "right")


def one_in(step: int, size: int) -> Codes:
    """Pick one row at random from each run of so many, so that no pattern in their order shows in the draw."""
    starts = np.arange(0, size - step + 1, step)
    return starts + np.random.default_rng(0).integers(step, size=len(starts))


def rows_by_code(codes: Codes) -> dict[int, Codes]:
    """Group row positions by code, with one sort however many codes there are."""
    low, high = (int(codes.min()), int(codes.max())) if len(codes) else (0, 0)
    if high - low < _FEW_CODES:
        return {code: rows for code in range(low, high + 1) if len(rows := np.flatnonzero(codes == code))}
    if codes.itemsize > 2 and max(-low, high) < 2**15:
        codes = codes.astype(np.int16)  # NumPy sorts these by counting.
    order = np.argsort(codes, kind="stable")
    ordered = codes.take(order)
    starts = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    return {int(codes[rows[0]]): rows for rows in np.split(order, starts) if len(rows)}


@dataclass(frozen=True, kw_only=True)
class Reduced:
    """What an engine found in the whole table, and its counted rows no longer show."""

    groups: int | None
    """In the leading split."""
    blocks: int | None
    """Into how many the groups were dealt, which then stand in their place."""
    has_ids: bool
    ids_ends: str | None
    leaks: tuple[Leak, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Context:
    """What else is known about each row. Models that are columns of one table share one context.

    The `names` of fold, repeat, split, id and group are the same for every model of a dataset, so
    their codes compare across models. Folds and repeats are in natural order (2 before 10).
    """

    fold: Column | None = None
    repeat: Column | None = None
    split: Column | None = None
    """Training comes first among its names, and the split that leads last."""
    id: Column | None = None
    group: Column | None = None
    time: Array | None = None
    """`datetime64[s]`, or floats where time is a plain number."""
    cutoff: Array | None = None
    """When a prediction for that time was made. Rows whose spans between the two overlap share their errors."""
    weight: Floats | None = None
    count: Floats | None = None
    row: Codes | None = None
    """Each row's number among the data rows of its file, from 1. None where that is 1, 2, 3..."""
    features: Mapping[str, Column | Floats] = field(default_factory=dict)
    """Columns to slice by. Numbers with many distinct values are floats, NaN where missing."""
    shown: Mapping[str, Column] = field(default_factory=dict)
    """The columns that the user wants beside example rows."""
    unevenness: Floats | None = None
    """Where the rows that one counts differ in weight: the root mean square of their weights, over the mean."""
    examples: Column | None = None
    """Where an engine reduced the rows, the ids, if any, of those that were fetched whole. The rest have -1."""
    reduced: Reduced | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    """One model's rows. A task adds its own arrays in a subclass, and names them in `PER_ROW`."""

    PER_ROW: ClassVar[tuple[str, ...]]
    """The fields that hold an entry for each row. The first is never None."""

    context: Context = field(default_factory=Context)
    answered: NDArray[np.bool_] | None = None
    """False where the model gave no answer, and its arrays hold filler."""
    forfeited: Array | None = None
    """The share of each row's answers that is missing, where mistakes stand in their place."""
    classes: tuple[str, ...] = ()
    """What the metrics of one class can be about."""

    # The rest is set during analysis.
    positive: int = 1
    """The class that one-against-the-rest metrics are about."""
    index: Codes | None = None
    """Where these rows lie in `context`. None for all of it, in order."""
    case: Codes | None = None
    """Equal numbers mark the same case in the rows of different models."""
    absent: int = 0
    """How many cases another model was given that these rows leave out altogether."""
    copies: float = 1.0
    """How often each case appears, as in repeated cross-validation. Copies add no evidence."""
    original: Codes | None = None
    """Equal numbers mark one case in each of a model's training runs, where that can be told."""
    earlier: Mapping[str, "Rows"] = field(default_factory=dict, repr=False)
    """The model's rows in the splits before this one. A part of a split has none."""
    summaries: dict[Any, Any] = field(default_factory=dict, repr=False)
    design: dict[Any, Any] = field(default_factory=dict, repr=False)
    """The summaries of `context` and `index` alone, which serve any answers to the same rows."""

    @property
    def true_classes(self) -> tuple[str, ...]:
        """The classes that a row can truly be of."""
        return self.classes

    def truths(self) -> Column | Array | None:
        """Give what every model of these cases must agree on, one value a row. None where there is no truth."""
        return None

    def answers(self) -> Iterator[Column | Array]:
        """Yield all that the model said, as columns of one value a row."""
        raise NotImplementedError

    def missing(self) -> Array | None:
        """Give the share of each row's answers that is missing. None where none is."""
        return self.forfeited if self.answered is None else ~self.answered

    def __len__(self) -> int:
        return int(getattr(self, self.PER_ROW[0]).shape[0])

    def take(self, rows: Array) -> Self:
        """Select rows by position or by mask."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        per_row = (*self.PER_ROW, "answered", "forfeited", "case", "original")
        arrays = {name: _take(getattr(self, name), rows) for name in per_row}
        return self.replace(**arrays, index=rows if self.index is None else self.index[rows], absent=0, earlier={})

    def replace(self, **changes: Any) -> Self:
        """Change some fields, forgetting the summaries that were made from the old ones."""
        if "context" in changes or "index" in changes:
            changes.setdefault("design", {})
        return replace(self, **changes, summaries={})

    def about(self, positive: int) -> Self:
        """View the same rows as one class against the rest, sharing their summaries."""
        return replace(self, positive=positive)

    def select(self, column: T) -> T:
        """Narrow a column of the context to these rows."""
        return column if column is None or self.index is None else column[self.index]  # type: ignore[index]

    @property
    def ids(self) -> Column | None:
        """Each row's id."""
        return self.select(self.context.id)

    @property
    def fold(self) -> Column | None:
        """Each row's fold."""
        return self.select(self.context.fold)

    @property
    def repeat(self) -> Column | None:
        """Each row's repeat."""
        return self.select(self.context.repeat)

    @property
    def time(self) -> Array | None:
        """Each row's time."""
        return self.select(self.context.time)

    @property
    def cutoff(self) -> Array | None:
        """When each row's prediction was made, where that is before its time."""
        return self.select(self.context.cutoff)

    def origin(self, place: int) -> tuple[int, str | None]:
        """Give one row's number in its file, and its id. An engine's rows have no order, and the number 0."""
        context, position = self.context, int(place if self.index is None else self.index[place])
        if (examples := context.examples) is not None:
            return 0, examples.names[examples.codes[position]] if examples.names else None
        number = position + 1 if context.row is None else int(context.row[position])
        return number, None if context.id is None else context.id.names[context.id.codes[position]]

    def can_be_shown(self) -> Array:
        """Mark the rows that may serve as examples."""
        examples = self.select(self.context.examples)
        return np.ones(len(self), bool) if examples is None else examples.codes >= 0

    def shown(self, place: int) -> dict[str, str]:
        """Give one row's cells in the columns that the user wants to see."""
        position = place if self.index is None else self.index[place]
        return {title: column.names[column.codes[position]] for title, column in self.context.shown.items()}

    def feature(self, name: str) -> Column | Floats:
        """Give each row's value in a column to slice by."""
        return self.select(self.context.features[name])

    @property
    def weight(self) -> Floats | None:
        """Each row's importance. None where all are 1."""
        return _design(self)[0]

    @property
    def rms_weight(self) -> Floats | None:
        """The weight that enters a variance: the root mean square of those that each row stands for."""
        unevenness = self.select(self.context.unevenness)
        return self.weight if unevenness is None or self.weight is None else self.weight * unevenness

    @property
    def count(self) -> Floats | None:
        """How many identical rows each stands for. None where all are 1."""
        return _design(self)[1]

    @property
    def sample_weight(self) -> Floats | None:
        """Weight times count: what a row adds to a total. None where all are 1."""
        return _design(self)[2]

    @property
    def group(self) -> Codes | None:
        """Equal codes mark rows that are not independent."""
        return _design(self)[3]

    @cached_property
    def n(self) -> int:
        """The number of rows, with counted rows expanded."""
        return len(self) if self.count is None else round(float(self.count.sum()))

    def n_among(self, marked: Array) -> int:
        """Count the marked rows, with counted rows expanded."""
        return int(np.count_nonzero(marked)) if self.count is None else round(float(self.count.compress(marked).sum()))


def _take(values: Any, rows: Codes) -> Any:
    if isinstance(values, np.ndarray) and values.ndim == 2:
        return values.T.take(rows, axis=-1).T  # Matrices stay column-major.
    return None if values is None else values[rows]


def summary(reduce: Callable[Concatenate[R, P], T]) -> Callable[Concatenate[R, P], T]:
    """Make a reduction run once per set of rows, however many metrics and figures ask for it."""
    return _kept_in("summaries", reduce)


def design_summary(reduce: Callable[Concatenate[R, P], T]) -> Callable[Concatenate[R, P], T]:
    """Make a reduction that reads only the context run once for all the answers to a set of rows."""
    return _kept_in("design", reduce)


def _kept_in(store: str, reduce: Callable[Concatenate[R, P], T]) -> Callable[Concatenate[R, P], T]:
    @wraps(reduce)
    def kept(rows: R, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (reduce, args, frozenset(kwargs.items()))
        return remembered(getattr(rows, store), key, lambda: reduce(rows, *args, **kwargs))

    return kept


@design_summary
def _design(rows: Rows) -> tuple[Floats | None, Floats | None, Floats | None, Codes | None]:
    weight, count = rows.select(rows.context.weight), rows.select(rows.context.count)
    group = rows.select(rows.context.group)
    sample_weight = count if weight is None else weight
    if weight is not None and count is not None:
        sample_weight = weight * count
    return weight, count, sample_weight, None if group is None else group.codes


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """Everything that was read: each model's rows, and how they were understood."""

    task: str
    models: Mapping[str, Rows]
    unit: str = "row"
    """What one of the models' rows is: a row of the input, or an item or a query that several make up."""
    entity: str | None = None
    """What the groups are, or without groups the cases, where a column's name tells: "patient"."""
    group_guessed: bool = False
    """True where the groups were found and not given, so that nothing says they must stay within a split."""
    baseline: str | None = None
    """The name of the model that the others are compared with."""
    positive: str | None = None
    """The class that the overall metrics are about, where there is one."""
    positive_guessed: bool = False
    """True where the rarer class was taken as positive, which could flip between runs."""
    slices: tuple[str, ...] = ()
    """The features that the user named. Any others in a context are there to be searched."""
    unused_columns: int = 0
    """How many columns a search for slices could use."""
    lost_split: str | None = None
    """The last split of the input, where none of its rows has a truth."""
    unlabelled: Mapping[str, Column | Floats] = field(default_factory=dict)
    """The named slices of the leading split's rows that have no truth."""
    rows: RowCounts
    choices: tuple[Choice, ...] = ()
    files: tuple[SourceFile, ...] = ()
    period: str | None = None
    """The step of the time section, where an engine rounded the times down within it."""
