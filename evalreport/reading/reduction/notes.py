"""What the report says about a reduction."""

from collections.abc import Iterator

from evalreport.formatting import plural
from evalreport.reading.reduction.census import Census
from evalreport.reading.reduction.fields import Fields
from evalreport.reading.reduction.grid import Grid
from evalreport.reading.reduction.needs import Needs
from evalreport.results import Choice


def describe(fields: Fields, needs: Needs, census: Census, grid: Grid, cells: int) -> Iterator[Choice]:
    """Say in the report what the reduction kept exact, and what it binned."""
    lazy = fields.lazy
    value = f"{plural(cells, 'cell')}, counted by {lazy.engine.name}"
    yield Choice(subject="Rows", value=value, reason="too many to fetch; counts and metrics of labels are exact")
    if needs.amounts:
        value = f"bins {grid.width:.2g} wide {needs.scale}"
        reason = (
            "two real rows stand for each cell, and match its totals. Other metrics are within about 0.0001 of their "
            "exact values"
        )
        yield Choice(subject="Binned", value=value, reason=reason)
    if grid.steps and grid.steps.words:
        yield Choice(subject="Time cut into", value=grid.steps.words, reason="each step has cells of its own")
    if census.lacks_times:
        reason = "some rows have no date, so errors that last are not allowed for"
        yield Choice(subject="Not used", value=fields.draft.spec.roles["time"], reason=reason, flag="--time")
    if grid.blocks:
        reason = "each group stays whole, and the intervals take a block as one unit"
        reason += "; the number of groups is estimated from a share of them" if census.groups_are_estimated else ""
        yield Choice(subject="Groups dealt into", value=f"{grid.blocks} blocks", reason=reason)
