"""A trained network in words and numbers."""

from collections.abc import Iterator, Sequence

import numpy as np

from guiderail.agents.switching.network import SwitchingDensityNetwork
from guiderail.arrays import Floats
from guiderail.text import aligned

_FORMULAS = {
    "P": "Kp·(goal − x)",
    "I": "+ Ki·Σ(goal − x)·Δt",
    "D": "− Kd·Δx/Δt",
}
_TELLING = 0.7  # an input says when a mode applies if the mode spans less of its range than this
_CONDITIONS = 3
_POOR = 0.5  # of every action's spread: an error from which a law is no account of its steps


def describe(
    network: SwitchingDensityNetwork,
    states: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    observations: Sequence[str] | None = None,
) -> str:
    """The laws, where each applied in the demonstrations, and the switches between them.

    The other arguments name the columns of the arrays that it was trained on.
    """
    design = network.design
    states = _names("states", states, "x", design.state_size)
    actions = _names("actions", actions, "u", design.action_size)
    if observations is None and design.gate_reads_states:
        observations = states
    observations = _names("observations", observations, "z", network.ranges.shape[2])

    formula = " ".join(_FORMULAS[letter] for letter in design.law)
    plural = "s" * (design.modes > 1)
    lines = [f"{design.modes} {design.law} law{plural}: u = {formula}{_clipping(network)}."]
    if "I" in design.law:
        lines.append(f"Σ is over the last {design.window} steps.")
    if network.goal_encoder.size:
        lines.append("Goals depend on the context; these are their means.")
    transitions = network.transitions.numpy()
    shares = transitions.sum(axis=0) / max(1, transitions.sum())
    for mode, share in enumerate(shares):
        where = _conditions(network, mode, observations) if share else ""
        lines.append(f"Mode {mode}, {share:.1%} of steps{where}")
        lines += aligned([["", *states], *_law(network, mode, actions)])
        lines += _feedforward(network, mode, actions) + _doubts(network, mode, states, actions)
    switches = [
        f"{'start' if before == design.modes else before} → {after} ({count:.0f}×)"
        for before in (design.modes, *range(design.modes))
        for after, count in enumerate(transitions[before])
        if count and before != after
    ]
    return "\n".join([*lines, f"Transitions: {', '.join(switches)}"])


def _names(kind: str, given: Sequence[str] | None, letter: str, size: int) -> Sequence[str]:
    if given is not None and len(given) != size:
        raise ValueError(f"expected {size} name(s) for the {kind}, got {len(given)}")
    return given or [f"{letter}{column}" for column in range(size)]


def _clipping(network: SwitchingDensityNetwork) -> str:
    limits = network.limits.numpy()
    if np.isinf(limits).all():
        return ""
    ranges = [f"[{low:.4g}, {high:.4g}]" for low, high in limits.T]
    return f", clipped to {ranges[0] if len(set(ranges)) == 1 else ', '.join(ranges)}"


def _conditions(network: SwitchingDensityNetwork, mode: int, names: Sequence[str]) -> str:
    ranges = network.ranges.numpy()
    spans, whole = np.ptp(ranges[mode], axis=0), np.ptp(ranges[-1], axis=0)
    telling = np.flatnonzero(spans < _TELLING * whole).tolist()
    conditions = [
        f"{names[i]} {' to '.join(dict.fromkeys(_numbers(ranges[mode, :, i], whole[i])))}"
        for i in sorted(telling, key=lambda i: spans[i] / whole[i])[:_CONDITIONS]
    ]
    return f", with {', '.join(conditions)}" if conditions else ""


def _law(
    network: SwitchingDensityNetwork, mode: int, actions: Sequence[str]
) -> Iterator[list[str]]:
    spreads = network.standardise.spread.numpy()
    intervals = network.gain_intervals()
    for (letter, gains), spread in zip(network.gains().items(), spreads, strict=True):
        name, usual = f"K{letter.lower()}", network.action_spread.numpy()[:, None] / spread
        table = np.stack([gains[mode], *intervals[letter][:, mode], usual], axis=1)
        if network.design.diagonal:
            yield [name, *_with_intervals(*table.diagonal(0, 0, 2))]
        else:
            for action, row in zip(actions, table, strict=True):
                yield [f"{name}, {action}", *_with_intervals(*row)]
    yield ["goal", *_numbers(network.goals()[mode], spreads[0])]


def _with_intervals(gains: Floats, lows: Floats, highs: Floats, scales: Floats) -> list[str]:
    shown = zip(*(_numbers(each, scales) for each in (gains, lows, highs)), strict=True)
    return [gain if low == high else f"{gain} ({low} to {high})" for gain, low, high in shown]


def _doubts(
    network: SwitchingDensityNetwork, mode: int, states: Sequence[str], actions: Sequence[str]
) -> list[str]:
    named = not network.design.diagonal and len(actions) > 1
    terms = [
        f"K{letter.lower()} on {', '.join(where)}"
        for letter, gains in network.open_gains().items()
        if (
            where := [states[s] + f" for {actions[a]}" * named for a, s in np.argwhere(gains[mode])]
        )
    ]
    lines = [f"  The data leave open {'; '.join(terms)}."] if terms else []
    if (share := (network.noise[mode] / network.action_spread).min().item()) > _POOR:
        lines.append(f"  Trust none of its gains: it errs by {share:.0%} of the actions' spread.")
    return lines


def _feedforward(network: SwitchingDensityNetwork, mode: int, actions: Sequence[str]) -> list[str]:
    amounts, spreads = network.feedforward()[mode], network.action_spread.numpy()
    shown, matters = _numbers(amounts, spreads), np.abs(amounts) > spreads / 100
    added = [f"{shown[i]} to {actions[i]}" for i in range(len(shown)) if matters[i]]
    return [f"  and it adds {', '.join(added)}"] if added else []


def _numbers(values: Floats, scales: Floats) -> list[str]:
    """Each to about a hundredth of its scale, so that rounding errors read as zero."""
    with np.errstate(divide="ignore"):
        digits = np.ceil(2 - np.log10(scales)).clip(0, 12) * (scales > 0)
    return [
        "any" if np.isnan(value) else f"{round(value, int(places)):z.10g}"
        for value, places in np.broadcast(values, digits)
    ]
