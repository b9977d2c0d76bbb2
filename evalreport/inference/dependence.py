"""How far a statistic would move on fresh data, where rows share a group, a time or a training run."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from evalreport.inference.serial import long_run_variance, overlapping_variance, slowest_waves
from evalreport.inference.terms import Terms
from evalreport.inference.variance import Moments, by_row, by_unit
from evalreport.metrics import units
from evalreport.metrics.arrays import totals
from evalreport.metrics.jackknife import TIME_BLOCKS, kinds_of_block
from evalreport.metrics.metric import Metric
from evalreport.metrics.statistic import Cells, Statistic
from evalreport.metrics.units import Units, renumbered
from evalreport.rows import Floats, Rows, design_summary, summary
from evalreport.threads import remembered

FEW_GROUPS = 10
"""Fewer cannot show that their rows are independent."""
FEW_WINDOWS, FEWEST_WAVES = 4, 2
"""With fewer forecasts that do not overlap, their covariances cannot be estimated, and so many waves stand in."""


def moments(rows: Rows, cells: Cells, values: Floats) -> Moments:
    """Find the moments of Σ weight · value, given a value per cell, under all that ties the rows together."""
    if cells.blocks:
        return _of_blocks(rows, values)
    spread, runs = sampling_moments(rows, cells, values), units.runs(rows)
    if runs is None:
        return spread
    terms = Terms(rows, cells, values)
    return _with_runs(spread, terms.by(runs), _noise_between_runs(rows, terms, runs.size, spread))


def of_metric(rows: Rows, metric: Metric, statistic: Statistic) -> Moments:
    """Find those of a metric's statistic on these rows, once for all that need them."""
    influence = statistic.influence
    assert influence is not None
    return remembered(rows.summaries, (metric, rows.positive), lambda: moments(rows, statistic.cells, influence()))


def sampling_moments(rows: Rows, cells: Cells, values: Floats) -> Moments:
    """Find them for fresh rows, but the same fitted models."""
    originals, groups, steps = units.originals(rows), units.groups(rows), units.steps(rows)
    if not (originals or groups or steps):
        return by_row(rows, cells, values)
    terms = Terms(rows, cells, values)
    spread = independent = by_unit(terms.within(originals)) if originals else terms.independent()
    if groups:
        spread = _wider(_by_group(rows, terms, groups), independent)
    if not steps:
        return spread
    windows, by_step = units.windows(rows), terms.by(steps)
    if windows and not groups:
        spread = independent = _with_overlap(spread, terms, windows, by_step)
    shared = independent.variance
    # Groups can only raise what is shared. So waves that independent rows explain spare a long sum.
    if groups and not (0 < shared < math.inf and long_run_variance(by_step, shared) is None):
        shared = max(terms.squares(_groups_in_time(rows)), shared)
    most_waves = max(round(windows.apart) - 1, FEWEST_WAVES) if windows else len(by_step)
    return _with_time(spread, by_step, shared, most_waves)


def effective_groups(rows: Rows, leverages: tuple[Cells, Floats] | None) -> float:
    """Count the groups that a statistic rests on: (Σ h)² / Σ h² of their leverages h, or else of their weights."""
    groups = units.groups(rows)
    assert groups is not None
    if leverages is None:
        return _group_sizes(rows)[1]
    cells, shares = leverages
    return cells.total(shares) ** 2 / Terms(rows, cells, shares).squares(groups)


def _by_group(rows: Rows, terms: Terms, groups: Units) -> Moments:
    """Take each group as one unit, scaled for the share h of the mean that it decides itself: CR2, 1 / √(1 − h)."""
    scale, effective = _group_sizes(rows)
    return replace(by_unit(terms.within(groups, scale)), design_df=max(effective - 1, 1))


@design_summary
def _group_sizes(rows: Rows) -> tuple[Floats, float]:
    """Give each group's 1 / √(1 − h), and the number of equal groups that would say as much, 1 / Σ h²."""
    groups = units.groups(rows)
    assert groups is not None
    sizes = totals(groups.codes, rows.sample_weight)
    shares = sizes / sizes.sum()
    return 1 / np.sqrt((1 - shares).clip(0.05)), 1 / float(np.einsum("i,i", shares, shares))


def _wider(grouped: Moments, independent: Moments) -> Moments:
    """Never let groups narrow an interval. That they agree better than rows do is most often chance."""
    if grouped.design_df < FEW_GROUPS - 1:
        return replace(grouped, variance=max(grouped.variance, independent.variance))
    penalty = (stdtrit(grouped.design_df, 0.975) / 1.96) ** 2
    return grouped if grouped.variance * penalty >= independent.variance else independent


@design_summary
def _groups_in_time(rows: Rows) -> Units:
    """Number the stretches of time within each group. Both ways of summing count what these hold."""
    groups, steps = units.groups(rows), units.steps(rows)
    assert groups is not None
    assert steps is not None
    return renumbered(groups.crossed(steps.merged(TIME_BLOCKS)).codes)


def _with_overlap(spread: Moments, terms: Terms, windows: units.Windows, by_step: Floats) -> Moments:
    """Allow for the errors that overlapping forecasts of one series share, whether or not the rows show it."""
    if windows.apart < FEW_WINDOWS:
        variance, df = slowest_waves(by_step, FEWEST_WAVES), float(FEWEST_WAVES)
    else:
        variance = overlapping_variance(terms.by(windows.cutoffs), windows.lags)
        # Diebold and Mariano's T - 1 degrees of freedom are too many where few forecasts lie apart.
        df = (windows.apart if windows.apart < FEW_GROUPS else windows.cutoffs.size) - 1
    skewness = by_unit(terms.by(windows.cutoffs)).skewness * math.sqrt(windows.lags + 1)
    return Moments(max(variance, spread.variance), min(max(skewness, -0.3), 0.3), df, df)


def _with_time(spread: Moments, by_step: Floats, shared: float, most_waves: int = units.MOST_STEPS) -> Moments:
    """Add the variance by time, less what both hold (Cameron, Gelbach and Miller, 2011)."""
    lasting = long_run_variance(by_step, shared) if 0 < shared < math.inf else None
    if lasting is None:
        return spread
    variance, waves = lasting
    if waves > most_waves:
        variance, waves = slowest_waves(by_step, most_waves), most_waves
    own = max(spread.variance - shared, 0)
    total = _added(replace(spread, variance=own), max(variance, spread.variance - own), waves)
    # Errors that last act like fewer rows, whose mean is the more skewed.
    skewness = spread.skewness * math.sqrt(total.variance / (spread.variance or total.variance))
    limit = max(abs(spread.skewness), 0.2)  # With few waves, more would stretch one arm without bound.
    return replace(total, skewness=min(max(skewness, -limit), limit))


def _noise_between_runs(rows: Rows, terms: Terms, runs: int, spread: Moments) -> float:
    """Find the part of the variance between k runs that `spread` holds already: (k Σ c² − Σ (Σᵣ c)²) / (k − 1).

    Here c is what one case or group adds in one run. Without knowing the copies, it is a k-th of the whole.
    """
    cases = units.groups(rows) or units.originals(rows)
    if cases is None:
        return spread.variance / runs
    return max(runs * terms.squares(_cases_in_runs(rows)) - terms.squares(cases), 0) / (runs - 1)


@summary
def _cases_in_runs(rows: Rows) -> Units:
    cases, runs = units.groups(rows) or units.originals(rows), units.runs(rows)
    assert cases is not None
    assert runs is not None
    return renumbered(cases.crossed(runs).codes)


def _with_runs(spread: Moments, by_run: Floats, noise: float) -> Moments:
    """Add the variance of the mean of k runs, with k − 1 degrees of freedom, less the `noise` that rows explain."""
    runs = len(by_run)
    between = float(by_run @ by_run) * runs / (runs - 1)
    if not between > noise + 1e-12 * spread.variance:
        return spread
    total = _added(replace(spread, variance=max(spread.variance - noise, 0)), between, runs - 1)
    return replace(total, skewness=spread.skewness * (spread.variance / total.variance) ** 1.5)


def _added(spread: Moments, variance: float, df: float) -> Moments:
    """Add an independent variance. The degrees of freedom are Satterthwaite's: (Σ v)² / Σ (v² / df)."""
    total = spread.variance + variance
    own, other = spread.variance / total, variance / total
    design_df = 1 / (own**2 / spread.design_df + other**2 / df)
    return Moments(total, spread.skewness, min(1 / (own**2 / spread.df + other**2 / df), design_df), design_df)


def _of_blocks(rows: Rows, values: Floats) -> Moments:
    """Combine a jackknife's blocks of cases, of time and of runs. What they share is unknown, so it counts twice."""
    by_case, by_time, by_run = kinds_of_block(rows, values)
    is_grouped = rows.group is not None
    spread = by_unit(by_case, None, 1 if is_grouped or rows.original is not None else rows.copies)
    spread = replace(spread, design_df=len(by_case) - 1) if is_grouped else spread
    if len(by_time) and np.isfinite(by_time).all():
        spread = _with_time(spread, by_time, spread.variance / 2 if is_grouped else spread.variance)
    if len(by_run) and np.isfinite(by_run).all():
        spread = _with_runs(spread, by_run * math.sqrt(1 - 1 / len(by_run)), 0)
    return spread
