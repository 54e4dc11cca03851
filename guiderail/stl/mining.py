"""A specification from demonstrations alone.

Any template can be made to fit them. A clause is worth keeping if it also tells them from what
they might have been, so each is scored on spoiled copies: jolted, slow, stalled or out of step.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from guiderail.stl import syntax
from guiderail.stl.formula import Formula, parse
from guiderail.stl.semantics import Evaluation
from guiderail.stl.tightening import Unsatisfiable, check_risk, rounded, tighten
from guiderail.stl.traces import Array, Signals, Traces, traces_of

RISK, MAX_SIGNALS = 0.04, 20
_COPIES = 100  # of each way to spoil a signal
# The share of one way's copies that a clause of each kind must be the first to reject.
_WORTHWHILE = (0.5, 0.25, 0.5)
_THERE = 0.95  # of the way from where a signal starts to where it ends
_EITHER_SIDE = 0.1  # of the traces
_NEGLIGIBLE = 0.01  # of a signal's range


def mine(
    signals: Signals, dt: float, *, names: Sequence[str] | None = None, risk: float = RISK
) -> Formula:
    """The clauses of a small grammar that best describe the traces, joined by `and`.

    A new demonstration breaks the result with a chance of about `risk`. `names` are the signals
    to speak of; by default, all.
    """
    check_risk(risk)
    first = signals[0] if isinstance(signals, Sequence) and signals else signals
    names = list(first.keys() if names is None and hasattr(first, "keys") else names or ())
    if not 1 <= len(names) <= MAX_SIGNALS:
        raise ValueError(f"mining takes a dict of 1 to {MAX_SIGNALS} signals, got {len(names)}")
    traces = traces_of(signals, dt, names)
    for name in names:
        if not (str(name).isidentifier() and np.isfinite(traces.values[name]).all()):
            raise ValueError(f"the signal {name!r} must be finite, and named like a variable")
    if len(traces.lengths) < 2:
        raise ValueError("mining needs at least two traces")

    # The share of the risk that each parameter gets depends on how many are chosen: guess first.
    templates = _choose(traces, risk / (2 * len(names)))
    if not templates:
        raise ValueError("no clause tells these traces from spoiled copies: do the signals vary?")
    share = risk / sum(len(template.parameters) for template in templates)
    clauses = [tighten(each, traces, share * len(each.parameters)).tree for each in templates]
    return Formula(syntax.And(tuple(clauses)) if clauses[1:] else clauses[0])


def _towards_rest(name: str, samples: Array, lengths: Array) -> tuple[str, Array]:
    """The signal, or its distance from where it ends, if traces start on both sides of that."""
    rest, spread = np.median(_last(samples, lengths)), np.nanmax(samples) - np.nanmin(samples)
    below, above = np.quantile(samples[:, 0] - rest, [_EITHER_SIDE, 1 - _EITHER_SIDE])
    if min(-below, above) <= _NEGLIGIBLE * spread:
        return name, samples
    if abs(rest) < _NEGLIGIBLE * spread:
        return f"abs({name})", np.abs(samples)
    rest = rounded(rest, samples)
    return f"abs({name} {'-' if rest > 0 else '+'} {abs(rest)!r})", np.abs(samples - rest)


def _last(samples: Array, lengths: Array) -> Array:
    return samples[np.arange(len(samples)), lengths - 1]


def _ends_there(extremes: Array, level: float) -> bool:
    """A level that most traces reach exactly is only where the signal's own range ends."""
    return bool(np.mean(extremes == level) > 0.5)


def _bounds(terms: dict[str, Array]) -> Iterator[str]:
    for term, samples in terms.items():
        highs, lows = np.nanmax(samples, axis=1), np.nanmin(samples, axis=1)
        for sense, extremes, level in (("<=", highs, highs.max()), (">=", lows, lows.min())):
            if not _ends_there(extremes, level) or highs.max() == lows.min():
                yield f"always({term} {sense} ?level)"


def _progress(terms: dict[str, Array], lengths: Array, share: float) -> dict[str, str]:
    """For each signal that ends well past `share` of its usual way, a comparison for that point."""
    points = {}
    for name, signal in terms.items():
        term, samples = _towards_rest(name, signal, lengths)
        start, ends = np.median(samples[:, 0]), _last(samples, lengths)
        travel = np.median(ends) - start
        if abs(travel) > (np.nanmax(samples) - np.nanmin(samples)) / 4:
            shortfall = 1 - np.quantile((ends - start) / travel, 0.05)
            if 1 - 2 * shortfall > share:
                level = rounded(start + share * travel, samples)
                points[name] = f"{term} {'>=' if travel > 0 else '<='} {level!r}"
    return points


def _choose(traces: Traces, risk: float) -> list[Formula]:
    """Bounds, then goals with deadlines, then bounds that hold until a goal is half reached.

    Among each kind, it takes the clause that rejects the most copies that are still accepted, for
    as long as that is worthwhile.
    """
    terms = {name: np.where(traces.inside, each, np.nan) for name, each in traces.values.items()}
    there, halfway = (_progress(terms, traces.lengths, share) for share in (_THERE, 0.5))
    deadlines = [f"eventually[0,?time](always({point}))" for point in there.values()]
    orders = [
        f"{term} {sense} ?level until {halfway[goal]}"
        for goal, term, sense in product(halfway, terms, ("<=", ">="))
        if term != goal
    ]
    spoiled, chosen = _spoiled(traces, np.random.default_rng(0)), []
    accepted = np.ones(len(spoiled.lengths), bool)
    for kind, worthwhile in zip((_bounds(terms), deadlines, orders), _WORTHWHILE, strict=True):
        rejects = {}
        for template in map(parse, kind):
            with suppress(Unsatisfiable):
                clause = tighten(template, traces, risk * len(template.parameters))
                rejects[template] = Evaluation(spoiled, boolean=True).at_start(clause.tree) < 0
        taken = set()
        while gains := {each: np.sum(accepted & rejected) for each, rejected in rejects.items()}:
            if gains[best := max(gains, key=gains.__getitem__)] < worthwhile * _COPIES:
                break
            taken.add(best)
            accepted &= ~rejects[best]
        chosen += [template for template in rejects if template in taken]
    return chosen


def _spoiled(traces: Traces, rng: np.random.Generator) -> Traces:
    copies: list[dict[str, Array]] = []
    for name, values in traces.values.items():
        lows = values.min(axis=1, where=traces.inside, initial=np.inf)
        highs = values.max(axis=1, where=traces.inside, initial=-np.inf)
        varies = lows.min() < highs.max()
        floor = lows.min() if varies and _ends_there(lows, lows.min()) else -np.inf
        ceiling = highs.max() if varies and _ends_there(highs, highs.max()) else np.inf
        spread = highs.max() - lows.min() or abs(highs.max()) or 1.0
        for row in rng.integers(len(traces.lengths), size=_COPIES):
            trace = {n: v[row, : traces.lengths[row]] for n, v in traces.values.items()}
            copies += [
                trace | {name: v.clip(floor, ceiling)} for v in _spoil(trace[name], spread, rng)
            ]
    return traces_of(copies, traces.dt, traces.values)


def _spoil(values: Array, spread: float, rng: np.random.Generator) -> list[Array]:
    """With a jolt up, with one down, slower, stalled, and ahead of the other signals."""
    times, factor = np.arange(len(values)), rng.uniform(1.5, 3)
    jolt = factor * spread * (times == rng.choice(times))
    warps = (
        times / factor,
        times.clip(max=rng.choice(times) / factor),
        (times * factor).clip(max=times[-1]),
    )
    return [values + jolt, values - jolt, *(values[warp.astype(int)] for warp in warps)]
