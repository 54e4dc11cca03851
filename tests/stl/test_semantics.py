"""Robustness against its definition written out naively, and against rtamt."""

import math
import operator
import warnings

import numpy as np
import pytest

from guiderail.stl import parse

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
OPERATORS = ["not", "and", "or", "implies", "always", "eventually", "until"]


def random_formula(rng, depth):
    """Nested tuples. Whole numbers make ties common."""
    if depth == 0 or rng.random() < 0.1:
        return rng.choice(list(COMPARISONS)), rng.choice(["x", "y"]), int(rng.integers(0, 5))
    word, start = rng.choice(OPERATORS), int(rng.integers(0, 4))
    window = (0, math.inf) if rng.random() < 0.3 else (start, start + int(rng.integers(0, 7)))
    return word, window, random_formula(rng, depth - 1), random_formula(rng, depth - 1)


def written(formula, dt=1, half_open=False):
    if formula[0] in COMPARISONS:
        return f"({formula[1]} {formula[0]} {formula[2]})"
    word, (start, end), *operands = formula
    first, second = (written(each, dt, half_open) for each in operands)
    window = "" if end == math.inf else f"[{start * dt:g},{end * dt:g}]"
    if word == "until":
        return f"({first} until{window} {f'({first} and {second})' if half_open else second})"
    if word in ("always", "eventually"):
        return f"({word}{window} {first})"
    return f"(not {first})" if word == "not" else f"({first} {word} {second})"


def naive(formula, trace, boolean=False):
    """The value at each sample. A truth value is ±1."""
    if formula[0] in COMPARISONS:
        sign, name, level = formula
        if boolean:
            return [1 if COMPARISONS[sign](value, level) else -1 for value in trace[name]]
        return [value - level if ">" in sign else level - value for value in trace[name]]
    word, (start, end), *operands = formula
    p, q = (naive(each, trace, boolean) for each in operands)

    def at(t):
        window = [s for s in range(len(p)) if t + start <= s <= t + end]
        return {
            "not": lambda: -p[t],
            "and": lambda: min(p[t], q[t]),
            "or": lambda: max(p[t], q[t]),
            "implies": lambda: max(-p[t], q[t]),
            "always": lambda: min((p[s] for s in window), default=math.inf),
            "eventually": lambda: max((p[s] for s in window), default=-math.inf),
            "until": lambda: max((min(q[s], *p[t : s + 1]) for s in window), default=-math.inf),
        }[word]()

    return [at(t) for t in range(len(p))]


def random_trace(rng, length):
    return {name: rng.integers(0, 5, length).astype(float) for name in "xy"}


def cases(seed, count):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        yield rng, random_formula(rng, 3), random_trace(rng, rng.integers(2, 25))


@pytest.mark.parametrize("dt", [1, 0.1, 0.07])
def test_robustness_and_truth_follow_the_definition_on_traces_of_any_length(dt):
    for rng, formula, _ in cases(0, 300):
        traces = [random_trace(rng, length) for length in (1, 3, 11, 23)]
        parsed = parse(written(formula, dt))
        assert parsed.robustness(traces, dt).tolist() == [naive(formula, t)[0] for t in traces]
        truths = [naive(formula, trace, boolean=True)[0] > 0 for trace in traces]
        assert parsed.satisfied(traces, dt).tolist() == truths


def test_robustness_agrees_with_rtamt():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # of its parser generator
        import rtamt

    for rng, formula, trace in cases(1, 150):
        trace = {name: values + rng.normal(0, 0.3, len(values)) for name, values in trace.items()}
        theirs = rtamt.StlDiscreteTimeOfflineSpecification()
        for name in trace:
            theirs.declare_var(name, "float")
        theirs.spec = written(formula, half_open=True)
        theirs.parse()
        lists = {name: values.tolist() for name, values in trace.items()}
        expected = theirs.evaluate({"time": list(range(len(trace["x"]))), **lists})
        later = [{name: values[t:] for name, values in trace.items()} for t, _ in expected]
        ours = parse(written(formula)).robustness(later, 1)
        assert ours == pytest.approx([value for _, value in expected]), theirs.spec


def test_a_formula_prints_as_text_that_parses_to_itself():
    terms = "a - (b - c) * -d / (e * 2) + abs(-(a + 1e-7)) >= a - -2.5"
    for text in [terms, *(written(formula) for _, formula, _ in cases(2, 200))]:
        assert parse(str(parse(text))) == parse(text)


def test_a_batch_gives_what_each_trace_gives():
    for rng, formula, _ in cases(3, 30):
        batch, parsed = random_trace(rng, (5, 12)), parse(written(formula))
        each = [parsed.robustness({n: batch[n][i] for n in batch}, 1) for i in range(5)]
        assert parsed.robustness(batch, 1).tolist() == each
        assert isinstance(each[0], float)


def test_a_monitors_bounds_hold_however_the_episode_goes_on():
    for _, formula, trace in cases(4, 150):
        monitor, length = parse(written(formula)).monitor(1), len(trace["x"])
        prefixes = [{name: trace[name][: t + 1] for name in trace} for t in range(length)]
        finals = [naive(formula, prefix)[0] for prefix in prefixes]
        truths = [naive(formula, prefix, boolean=True)[0] > 0 for prefix in prefixes]
        for t in range(length):
            monitor.update({name: trace[name][t] for name in trace})
            low, high = monitor.bounds
            assert (monitor.robustness, monitor.satisfied) == (finals[t], truths[t])
            assert low <= min(finals[t:]) <= max(finals[t:]) <= high
            assert not (monitor.violated and any(truths[t:]))
            assert not monitor.assured or all(truths[t:])


@pytest.mark.parametrize(
    ("text", "first_violated", "first_assured"),
    [
        ("always(x < 3)", 3, None),
        ("eventually[0,5](x > 9)", 5, None),
        ("eventually(x >= 4)", None, 4),
        ("always[0,70](x >= 0)", None, 70),
        ("x < 2 until x > 5", 2, None),
        ("always(x >= 2 implies eventually[0,2](x < 0))", 4, None),
    ],
)
def test_a_monitor_decides_as_soon_as_the_samples_do(text, first_violated, first_assured):
    monitor, violated, assured = parse(text).monitor(1), [], []
    for t in range(100):
        monitor.update({"x": t})
        violated += [t] * monitor.violated
        assured += [t] * monitor.assured
    assert (min(violated, default=None), min(assured, default=None)) == (
        first_violated,
        first_assured,
    )


def test_a_batch_monitor_restarts_some_episodes_and_keeps_the_others():
    monitor = parse("always(x <= 5)").monitor(1, size=2)
    monitor.update({"x": [9, 7]})
    monitor.reset([True, False])
    monitor.update({"x": [1, 1]})
    monitor.update({"x": [2, np.nan]}, where=[True, False])
    assert monitor.robustness.tolist() == [3, -2]


def test_an_explanation_agrees_with_the_verdict_and_cites_a_true_fact():
    for _, formula, trace in cases(5, 300):
        parsed = parse(written(formula))
        verdict = parsed.explain(trace, 1)
        assert verdict.satisfied == parsed.satisfied(trace, 1)
        assert verdict.robustness == parsed.robustness(trace, 1)
        for failure in verdict.failures:
            shown = [f"({name} = {trace[name][int(failure.time)]:g})" for name in trace]
            assert any(fact in failure.reason for fact in [*shown, "the trace ends"])


@pytest.mark.parametrize(
    ("text", "time", "words"),
    [
        ("always(x <= 15)", 1.0, "fails by 5: x <= 15 is false at 1 s (x = 16)"),
        ("eventually[0,1](y < 0.1)", 1.0, "at best from 0 s to 1 s, y < 0.1 is false at 1 s"),
        ("x < 10 until y < 0.1", 0.5, "(x = 12), before it is released by y < 0.1"),
        ("always(x > 18 implies y > 1)", 1.5, "x > 18 holds at 1.5 s, and y > 1 is false"),
        ("not eventually(y <= 0)", 2.0, "y <= 0 is true at 2 s"),
        ("eventually[3,4](x > 0)", 2.0, "the trace ends at 2 s"),
    ],
)
def test_an_explanation_says_when_and_why(text, time, words):
    trace = {"x": [0, 12, 16, 20, 3], "y": [1, 0.8, 0.5, 0.2, 0]}
    [failure] = parse(f"always(x >= 0) and ({text})").explain(trace, 0.5).failures
    assert failure.time == time
    assert words in str(failure)


@pytest.mark.parametrize(
    ("formula", "cut_short"),
    [
        ("always(x < 9)", False),
        ("eventually(x > 9)", False),
        ("x < 9 until x > 9", False),
        ("always[0,3](x < 9)", False),
        ("always[1,inf](x < 9)", False),
        ("always[0,4](x < 2)", False),
        ("eventually[0,9](always(x > 2))", False),
        ("always[0,4](x < 9)", True),
        ("always[4,inf](x < 0)", True),
        ("not eventually[2,4](x > 9)", True),
        ("x < 9 until[0,4] x > 9", True),
        ("always(x > 2 implies eventually[0,1](x < 1))", True),
    ],
)
def test_a_verdict_says_if_it_rests_on_a_window_past_the_end(formula, cut_short):
    verdict = parse(formula).explain({"x": [0, 1, 2, 3]}, 1)
    assert verdict.cut_short == (str(parse(formula)),) * cut_short
    assert ("a longer trace" in str(verdict)) == cut_short
