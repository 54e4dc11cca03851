"""Robustness beside rtamt, and its growth, as ratios within one run. Exits non-zero on a miss."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import rtamt
import typer
from comparing import compare

from guiderail.arrays import Floats
from guiderail.stl import parse

TRACES, SAMPLES = 1000, 1000
PLAIN = "always((x > 1) implies eventually[0,{0}](y < 0)) and eventually(always[0,{0}](x < 2))"
UNTIL = "always[0,500]((x < 2) until[5,{0}] {1})"
GOAL, HALF_OPEN_GOAL = "(y > 1)", "((x < 2) and (y > 1))"  # the same, in rtamt's convention
ALIKE = 0.67  # a sample may cost half as much again


def noise(traces: int, samples: int) -> dict[str, Floats]:
    return dict(zip("xy", np.random.default_rng(0).normal(size=(2, traces, samples)), strict=True))


def ours(text: str, signals: dict[str, Floats]) -> Floats:
    return parse(text).robustness(signals, dt=1)


def theirs(text: str, signals: dict[str, Floats]) -> tuple[Floats, float]:
    """The robustness of each trace, and samples a second. Parsing and conversion are not timed."""
    peer = rtamt.StlDiscreteTimeOfflineSpecification()
    for name in signals:
        peer.declare_var(name, "float")
    peer.spec = text
    peer.parse()
    lists = {name: values.tolist() for name, values in signals.items()}
    times, started = list(range(SAMPLES)), time.perf_counter()
    values = [
        peer.evaluate({"time": times, "x": x, "y": y})[0][1]
        for x, y in zip(*lists.values(), strict=True)
    ]
    return np.array(values), TRACES * SAMPLES / (time.perf_counter() - started)


def rates_in_turns(work: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Samples a second, by the median of the turns. Each piece of work has as many samples."""
    seconds: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(15):
        for name, run in work.items():
            started = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - started)
    return {name: TRACES * SAMPLES / np.median(each) for name, each in seconds.items()}


def main() -> None:
    batch, long = noise(TRACES, SAMPLES), noise(1, TRACES * SAMPLES)
    rates = rates_in_turns(
        {
            "plain": partial(ours, PLAIN.format(20), batch),
            "until": partial(ours, UNTIL.format(20, GOAL), batch),
            "long": partial(ours, UNTIL.format(20, GOAL), long),
            "wide": partial(ours, UNTIL.format(200_000, GOAL), long),
        }
    )
    for name, own, peers in (
        ("plain", PLAIN.format(20), PLAIN.format(20)),
        ("until", UNTIL.format(20, GOAL), UNTIL.format(20, HALF_OPEN_GOAL)),
    ):
        expected, rates[f"rtamt/{name}"] = theirs(peers, batch)
        np.testing.assert_allclose(ours(own, batch), expected)
    rows = [
        ("samples, always and eventually", "plain", "rtamt", "rtamt/plain", 50),
        ("samples, with until", "until", "rtamt", "rtamt/until", 50),
        ("one trace of a million", "long", "a thousand of a thousand", "until", ALIKE),
        ("a window of 200,000", "wide", "one of 20", "long", ALIKE),
    ]
    raise typer.Exit(not compare(rates, rows))


if __name__ == "__main__":
    typer.run(main)
