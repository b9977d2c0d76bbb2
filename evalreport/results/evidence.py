"""The series behind a model's figures and tables."""

from typing import Any, Literal, TypeVar

import msgspec

from evalreport.results.credit import Decile, Stability
from evalreport.results.estimates import Estimate
from evalreport.results.examples import Changes, Examples, WorstRow
from evalreport.results.record import Record

Tendency = Literal["too high", "too low", "overconfident", "underconfident", "uneven"]
Role = Literal["current", "recommended", "tuned", "everything", "nothing"]
"""The best rule is "tuned" where it does no better than the current one."""
Numbers = tuple[float, ...]
T = TypeVar("T")


class Curve(Record, frozen=True):
    """Points to join."""

    x: Numbers
    y: Numbers

    def __post_init__(self) -> None:
        if len(self.x) != len(self.y):
            raise ValueError("x and y differ in length")


class Band(Record, frozen=True):
    """Pointwise intervals along a curve."""

    x: Numbers
    low: Numbers
    high: Numbers


class Histogram(Record, frozen=True):
    """Weight per bin. There is one more edge than there are counts."""

    edges: Numbers
    counts: Numbers


class Ranking(Record, frozen=True, kw_only=True):
    """How well the scores rank one class above the rest."""

    label: str
    prevalence: float
    roc: Curve
    roc_band: Band | None = None
    roc_folds: tuple[Curve, ...] = ()
    precision_recall: Curve
    """Recall ascends from 0. Each precision holds from the recall before it up to its own."""
    gain: Curve
    """The share of positives found against the share of rows flagged. Lift is y / x."""
    fpr: float | None = None
    """With `recall` and `precision`, the operating point of the predicted labels."""
    recall: float | None = None
    precision: float | None = None


class ScoreDistribution(Record, frozen=True):
    """The scores of each true class, on the same bins."""

    negative: Histogram
    positive: Histogram
    negative_median: float | None = None
    positive_median: float | None = None


class OperatingPoint(Record, frozen=True, kw_only=True):
    """A rule for flagging rows, and how it did on rows that had no part in choosing it."""

    rule: str
    threshold: float | None
    """None where the rule is no threshold: the data's own labels, everything, nothing."""
    flagged: float
    precision: float | None
    recall: float | None
    f1: float | None
    cost: float | None = None
    role: Role | None = None


class Thresholds(Record, frozen=True, kw_only=True):
    """Exact counts along a grid of thresholds, and the operating points."""

    grid: Numbers
    true_positives: Numbers
    false_positives: Numbers
    positives: float
    negatives: float
    points: tuple[OperatingPoint, ...]
    tuned_on: Literal["validation", "cross-fitting"]
    costs: Numbers = ()
    """The mean cost along the grid, where rows have costs of their own."""
    unmet: tuple[str, ...] = ()
    """The usual rules that no threshold meets out of sample."""
    default_is_useless: bool = False
    """Whether nobody chose the threshold, and it flags next to nothing or everything."""

    def point(self, role: Role) -> OperatingPoint | None:
        """Find the operating point that has a role."""
        return next((point for point in self.points if point.role == role), None)

    def mean_costs(self, cost_fp: float | None, cost_fn: float | None) -> Numbers:
        """Give the cost per row along the grid, from the rows' own costs or from these. Empty without either."""
        if self.costs or cost_fp is None or cost_fn is None:
            return self.costs
        counts, rows = zip(self.true_positives, self.false_positives, strict=True), self.positives + self.negatives
        return tuple((cost_fp * fp + cost_fn * (self.positives - tp)) / rows for tp, fp in counts)


class Calibration(Record, frozen=True, kw_only=True):
    """Stated against observed probability. brier = miscalibration - discrimination + uncertainty."""

    top_label: bool
    """True for multiclass, where the probability is that of the most likely class."""
    curve: Curve
    """The isotonic fit: the observed frequency against the mean stated probability of each step."""
    band: Band | None = None
    """Where there is one, `curve` is instead the smooth fit that it surrounds."""
    histogram: Histogram
    brier: float
    miscalibration: float
    discrimination: float
    uncertainty: float
    stated: float
    observed: float
    p_value: float
    tendency: Tendency
    """Which way the probabilities lean most. It means little unless `p_value` is small."""


class Heatmap(Record, frozen=True, kw_only=True):
    """Weight by true class (rows) and prediction (columns), cut down to what can be read."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    counts: tuple[Numbers, ...]
    row_totals: Numbers
    """Over all columns, shown or not."""
    others: Numbers = ()
    """Each row's weight in the columns that are not shown, where there are such columns."""
    all_rows: int
    all_columns: int


class Mistake(Record, frozen=True, kw_only=True):
    """One class taken for another."""

    truth: str
    predicted: str
    count: float
    share: float
    """Of the true class."""


class Cluster(Record, frozen=True, kw_only=True):
    """One cluster and the class that leads it."""

    name: str
    size: float
    majority: str
    purity: float


class Points(Record, frozen=True, tag="points"):
    """A scatter."""

    x: Numbers
    y: Numbers


class Density(Record, frozen=True, tag="density"):
    """Weight on a grid. `counts[i][j]` lies in x bin i and y bin j."""

    x_edges: Numbers
    y_edges: Numbers
    counts: tuple[Numbers, ...]


class Residuals(Record, frozen=True, kw_only=True):
    """Regression diagnostics. A residual is predicted minus true, like the bias."""

    fit: Points | Density
    """Predicted (y) against true (x): the points themselves, or their density where there are many."""
    spread: Points | Density
    """Residual (y) against predicted (x)."""
    trend: Curve
    """The mean residual along the predictions."""
    histogram: Histogram
    quantiles: Curve
    """Residual quantiles (y) against those of a normal distribution of the same mean and spread (x)."""
    within: float
    """Nine errors in ten are no larger than this."""
    tail_rows: int = 0
    tail_share: float = 0.0
    """The share of the squared error that the `tail_rows` largest errors carry."""


class Period(Record, frozen=True, kw_only=True):
    """The primary metric in one stretch of time."""

    name: str
    estimate: Estimate
    start: float | None = None
    end: float | None = None
    """Where it lies: in days since 1970, or in the time's own numbers."""


class Bands(Record, frozen=True, kw_only=True):
    """How predicted quantiles lie against the truth."""

    levels: tuple[float, ...]
    below: tuple[float, ...]
    """The share of true values at or below each."""
    intervals: tuple[float, ...]
    """The percentages of the central intervals that they form."""
    crossing: int
    """In how many rows a quantile lies above a higher one."""


class Evidence(Record, frozen=True, kw_only=True):
    """One model's plot series, on the leading split. What does not apply is left out."""

    threshold: float | None = None
    lower_is_positive: bool = False
    """Whether a row is flagged at or below a threshold, and not at or above it."""
    closeness: float | None = None
    """Where the scores get every row right: the margin of the closest calls, as a share of the typical margin."""
    rankings: tuple[Ranking, ...] = ()
    """The positive class; for multiclass up to ten classes, the weakest where there are more."""
    scores: ScoreDistribution | None = None
    thresholds: Thresholds | None = None
    calibration: Calibration | None = None
    deciles: tuple[Decile, ...] = ()
    """Riskiest first."""
    stability: Stability | None = None
    confusion: Heatmap | None = None
    mistakes: tuple[Mistake, ...] = ()
    taken_for: tuple[Mistake, ...] = ()
    """The most common mistake in each of the classes of lowest recall, weakest first."""
    contingency: Heatmap | None = None
    """Class by cluster, ordered so that matches lie on the diagonal."""
    clusters: tuple[Cluster, ...] = ()
    """The largest clusters."""
    residuals: Residuals | None = None
    bands: Bands | None = None
    worst_rows: tuple[WorstRow, ...] = ()
    examples: tuple[Examples, ...] = ()
    """The leading model's mistakes by kind, the most telling first, and then by weak slice."""
    changes: Changes | None = None
    """What the leading model does differently from the baseline, or else from the runner-up."""
    weak_slices: tuple[Estimate, ...] = ()
    """For each slice on which this model is weak, the estimate that falls short."""
    periods: tuple[Period, ...] = ()
    thirds: tuple[Period, Period] | None = None
    """The earliest and the latest third of the rows."""
    change: tuple[Period, Period] | None = None
    """The rows before and since the likeliest turn for the worse, which names the second. It may be chance."""
    steady: bool = False
    """True where a draw from millions of rows ruled out a decline that matters, so those two were not measured."""
    details: dict[str, Any] = {}
    """Series of which only the task knows the shape."""

    def details_as(self, kind: type[T]) -> T | None:
        """Read the details as the record that the task stored."""
        return msgspec.convert(self.details, kind) if self.details else None
