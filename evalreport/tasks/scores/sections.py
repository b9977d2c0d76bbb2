"""The report on per-item scores."""

from collections.abc import Iterator

from evalreport import formatting as fmt
from evalreport.render import tables
from evalreport.render.chapters import Chapter, Contents, Tally
from evalreport.render.document import Block, FigureBlock, Paragraph, Table
from evalreport.render.sections.examples import own_columns
from evalreport.results import Result
from evalreport.tasks.scores.evidence import Consistency, Details


def details_of(result: Result, model: str | None = None) -> Details:
    """Read a model's evidence, by default the leading one's. A saved baseline has none."""
    found = result.evidence_of(model or result.lead).details_as(Details)
    return found or Details(name=result.primary, distributions=())


def _distribution(result: Result) -> Iterator[Block]:
    if distributions := details_of(result).distributions:
        medians = (f"{fmt.number(own.quartiles[1])} in {fmt.name(own.name)}" for own in distributions)
        yield Paragraph(f"The median item{_for(result)} has {fmt.series(medians)}.")
        yield FigureBlock("distribution", "Histograms of the items’ scores", "The share of the items at each score.")


def _consistency(result: Result) -> Iterator[Block]:
    models = {model: own for model in result.shown if (own := details_of(result, model).consistency)}
    lead = models.get(result.lead)
    if lead is None:
        return
    yield Paragraph(_noise(result, lead))
    if lead.outcomes:
        caption = f"Items by how often they pass. {fmt.percent(lead.outcomes[1])} pass only sometimes{_for(result)}."
        yield FigureBlock("consistency", "Bars of the items that always, sometimes and never pass", caption)
    else:
        yield _spreads(result, models)


def _noise(result: Result, own: Consistency) -> str:
    """Say how much of the variance lies within items, and so what more samples could gain."""
    value, within, between = f"{fmt.name(details_of(result).name)}{_for(result)}", own.within**2, own.between**2
    if not within:
        return f"The samples of an item always agree in {value}, so only more items can narrow its interval."
    if not between:
        return f"In {value}, the items differ no more than the samples of one item do."
    gain = 1 - (between / (between + within / own.samples)) ** 0.5
    return (
        f"Of the variation in {value}, {fmt.percent(within / (within + between))} is between samples of the same item. "
        f"More than the present {fmt.plural(own.samples, 'sample')} an item could narrow its interval by "
        f"{fmt.percent(gain)} at most; the rest takes more items."
    )


def _for(result: Result) -> str:
    return f" for {fmt.name(result.lead)}" if result.models[1:] else ""


def _spreads(result: Result, models: dict[str, Consistency]) -> Table:
    columns = tables.filled(
        tables.names("Model", models if result.models[1:] else ()),
        tables.counts("Items", (own.items for own in models.values())),
        tables.counts("Samples an item", (own.samples for own in models.values())),
        tables.amounts("SD within an item", [own.within for own in models.values()]),
        tables.amounts("SD between items", [own.between for own in models.values()]),
    )
    return Table("The spread of the scores, among items with several samples.", columns)


def _hardest(result: Result) -> Iterator[Block]:
    details, several = details_of(result), len(result.evidence) > 1
    if details.shared and details.unsolved is not None:
        who = "Every model" if several else "The model"
        share = fmt.percent(details.unsolved / details.shared)
        yield Paragraph(
            f"{who} scores 0 on {details.unsolved:,} of {result.counted(details.shared)} ({share})."
            if details.unsolved
            else f"There is no item on which {who.lower()} scores 0."
        )
    items = details.hardest
    if not any(item.id or item.row or item.shown for item in items):
        return
    ranked = not details.unsolved
    columns = tables.filled(
        tables.names("Item", (item.id or "" for item in items)),
        tables.counts("First row", (item.row for item in items if item.row)),
        tables.amounts("Best model’s score" if several else "Score", [item.best for item in items if ranked]),
        tables.amounts("Mean score", [item.mean for item in items if ranked and several]),
        *own_columns([item.shown for item in items]),
    )
    note = tables.sentences(
        tables.cut(len(items), details.unsolved or 0, "items"),
        "Check these first: the fault may lie in the item, or in its judge.",
    )
    caption = f"The items with the worst {fmt.name(details.name)}." if ranked else "Items that are never passed."
    yield Table(caption, columns, note)


CONTENTS = Contents(
    title="Per-item scores",
    chapters=(
        Chapter("distribution", "Distribution", "How do the scores vary from item to item?", _distribution, True),
        Chapter("consistency", "Consistency", "Does an item get the same score each time?", _consistency, True),
        Chapter("hardest", "Hardest items", "Which items go worst?", _hardest),
    ),
    figures_module=f"{__package__}.figures",
    terms=(
        ("Item", "The unit of every interval and test. Its samples are averaged first, as they are not independent."),
    ),
    tally=Tally("scores better", won="Won", lost="Lost", tied="Tied"),
)
