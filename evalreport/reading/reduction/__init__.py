"""Let an engine reduce a table that is too large to fetch to counted rows, which are then read like any others.

    sample    rows from all over the table, on which the columns are found
    groups    the choice among several identifiers
    fields    those columns, as the engine reads them
    needs     what the task wants kept of them
    copies    a question about stacked models, which a sample would pool
    design    what places a row: slices, folds, splits, weights, groups and times
    census    the whole table's groups and span of time
    grid      how fine the bins, the `time_steps` and the blocks of groups can be
    queries   the cells, each with its totals and two of its rows; and the example rows
    id_ends   the lowest and highest id, which come with those rows
    balance   the share of a cell that each of its two rows stands for
    counted   the table that results
    audit     leaks
    tallies   fine histograms, for medians and rankings

`entry` is the way in, and `steps` shows the order. Nothing here computes a metric.
"""
