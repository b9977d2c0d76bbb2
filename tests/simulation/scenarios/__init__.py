"""Whole evaluations of tables whose true metrics are known. Each module lists its own in `SCENARIOS`."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import iter_modules
from unittest.mock import patch

import numpy as np

from evalreport import evaluate


@dataclass(frozen=True, eq=False)
class Scenario:
    """`draw` takes a generator, and gives a table of two equally good models, `a` and `b`, or `evaluate`'s keywords."""

    name: str
    draw: Callable
    truths: Callable[[], Mapping[str, float]]
    """Gives the true value of each metric, by a formula or an independent library."""
    options: Mapping = field(default_factory=dict)
    findings: tuple[str, ...] = ()
    """Those that make a test here, and have nothing to find."""
    aim: int = 92
    contrasts: Mapping[tuple[str, str, str, str], float] = field(default_factory=dict)
    """True gaps and ratios, by metric, protected column, group and variant."""
    limits: Mapping[str, float] = field(default_factory=dict)
    """Constants to replace, by their dotted names."""


def every_scenario():
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return [scenario for module in modules for scenario in module.SCENARIOS]


def simulate(scenario, replicates):
    """Return how often each metric's interval covers and the models are told apart, and each finding fires."""
    rng, truths = np.random.default_rng(6), scenario.truths()
    events = defaultdict(lambda: defaultdict(list))
    for _ in range(replicates):
        drawn = scenario.draw(rng)
        with ExitStack() as limits:
            for name, value in scenario.limits.items():
                limits.enter_context(patch(name, value))
            ev = evaluate(**(drawn if isinstance(drawn, dict) else {"data": drawn}), baseline="b", **scenario.options)
        for metric, truth in truths.items():
            own, gap = ev.metric(metric, "a"), ev.result.find(metric, "a", versus="b")
            if own.low is not None:
                events["interval"][metric].append(own.low <= truth <= own.high)
            if gap and gap.p_value is not None:
                events["false alarm"][metric].append(gap.p_value < 0.05 and not gap.low <= 0 <= gap.high)
        for (metric, column, group, variant), truth in scenario.contrasts.items():
            own = ev.result.find(metric, "a", slice={column: group}, variant=variant)
            if own and own.low is not None:
                events["interval"][f"{metric} {variant}"].append(own.low <= truth <= own.high)
        for code in scenario.findings:
            events["finding"][code].append(any(check.code == code and check.status == "warn" for check in ev.checks))
    return {kind: {name: float(np.mean(seen)) for name, seen in rates.items()} for kind, rates in events.items()}
