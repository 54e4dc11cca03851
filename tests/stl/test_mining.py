import numpy as np
import pytest

from guiderail.stl import mine, parse, tightest

DT = 0.1


def walks(rng, count):
    return [{"x": rng.normal(size=n).cumsum()} for n in rng.integers(10, 30, count)]


def test_the_tightest_levels_and_times_are_the_closed_forms():
    traces = walks(np.random.default_rng(0), 30)
    xs = [trace["x"] for trace in traces]
    top, bottom = max(map(max, xs)), min(map(min, xs))
    assert tightest("always(?a <= x <= ?b)", traces, DT) == parse("always(?a <= x <= ?b)").fill(
        a=bottom, b=top
    )
    reached = min(map(max, xs))
    slowest = max(np.argmax(x >= reached) for x in xs)
    template = parse("eventually[0,?time](x >= ?level)")
    assert tightest(template, traces, DT) == template.fill(
        level=reached, time=round(slowest * DT, 9)
    )


@pytest.mark.parametrize(
    ("template", "tighter"),
    [
        ("always(x < ?p)", -1e-9),
        ("not eventually(abs(x) >= ?p)", -1e-9),
        ("always(x > ?p implies eventually[0,0.3](x < 1))", -1e-9),
        ("x >= ?p until[0,0.8] x > -5", 1e-9),
        ("always[0,?p](abs(x) < 3.5)", DT),
        ("always[?p,inf](abs(x - 9) > 3 or x > 0) and eventually[0,?p](x > -50)", None),
        ("eventually[?p,inf](x > -9)", DT),
    ],
)
def test_a_tightest_value_holds_and_a_tighter_one_does_not(template, tighter):
    traces = walks(np.random.default_rng(1), 20)
    found = tightest(template, traces, DT)
    assert found.satisfied(traces, DT).all()
    if tighter:
        before, after = str(parse(template)).split("?p")
        value = float(str(found).removeprefix(before).removesuffix(after))
        assert not parse(template).fill(p=value + tighter).satisfied(traces, DT).all()


@pytest.mark.parametrize(("count", "risk"), [(19, 0), (10, 0.02), (199, 0.02)])
def test_a_new_trace_breaks_a_bound_as_often_as_promised(count, risk):
    rng, chances = np.random.default_rng(2), []
    for _ in range(400):
        bound = tightest("x <= ?p", {"x": rng.exponential(size=(count, 1))}, 1, risk=risk)
        chances.append(np.exp(-bound.robustness({"x": [0]}, 1)))
    assert np.mean(chances) == pytest.approx(risk or 1 / (count + 1), rel=0.25)


def test_a_risk_sets_a_rare_bad_demonstration_aside():
    peaks = np.r_[np.linspace(9, 10, 199), 50][:, None]
    assert str(tightest("always(x <= ?p)", {"x": peaks}, 1, risk=0.01)) == "always(x <= 10)"


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("always(x < 1)", "no parameter"),
        ("always(abs(x - ?p) < 1)", "stand alone"),
        ("always(x < ?p) and eventually(x > ?p)", "loosens one part"),
        ("eventually[0,?p](x > 1e9)", "fails on 5 of 5"),
        ("always(y < ?p)", "known ones are x"),
    ],
)
def test_a_template_that_cannot_be_mined_says_why(template, words):
    with pytest.raises(ValueError, match=words):
        tightest(template, walks(np.random.default_rng(0), 5), DT)


def carry(rng, early=False, hasty=False):
    """Goes to a target at a limited speed, and tilts only there."""
    times, arrival = np.arange(80) * DT, rng.uniform(3, 4)
    distance = (1 - times / arrival).clip(0)
    tilt = (times - arrival * (0.1 if early else 1)).clip(0, 1) + rng.normal(0, 0.01, 80)
    speed = rng.uniform(0.8, 1, 80) * (distance > 0) * (1 + hasty)
    return {"distance": distance, "tilt": tilt, "speed": speed}


def test_mining_finds_a_planted_bound_deadline_and_order():
    rng = np.random.default_rng(3)
    mined = mine([carry(rng) for _ in range(60)], DT)
    assert mined.satisfied([carry(rng) for _ in range(300)], DT).mean() >= 0.95
    stalled = carry(rng) | {"distance": np.linspace(1, 0.3, 80)}
    for trace in (carry(rng, early=True), carry(rng, hasty=True), stalled):
        assert not mined.satisfied(trace, DT)
    assert parse(mined.listing()) == mined


@pytest.mark.parametrize(
    ("signals", "words"),
    [
        ({"x": [1, 2]}, "two traces"),
        ({"x": [[1, np.nan], [1, 2]]}, "NaN"),
        ({"x": [[1, np.inf], [1, 2]]}, "finite"),
        ({"x) or (y": [[1, 2], [1, 3]]}, "named like a variable"),
        ([], "1 to 20 signals"),
    ],
)
def test_mining_refuses_what_it_cannot_read(signals, words):
    with pytest.raises(ValueError, match=words):
        mine(signals, DT)


@pytest.mark.parametrize(
    ("unit", "offset"), [(1, 101_325), (0.003, 1.2), (500, -250), (1, -0.5), (2e-9, 0), (-7, 3)]
)
def test_a_mined_formula_judges_alike_in_any_unit_and_from_any_zero(unit, offset):
    def measured(traces):
        return [{name: offset + unit * values for name, values in t.items()} for t in traces]

    def swinging(**faults):
        swing = rng.uniform(0.8, 1) * np.sin(np.arange(80) + rng.uniform(0, 7))
        return carry(rng, **faults) | {"swing": swing * np.exp(-np.arange(80) / 15)}

    rng = np.random.default_rng(4)
    shown = [swinging() for _ in range(40)]
    asked = [swinging(early=k % 3 == 1, hasty=k % 3 == 2) for k in range(90)]
    asked += [swinging() | {"distance": np.linspace(1, 0.3, 80)}]
    usual, moved = mine(shown, DT), mine(measured(shown), DT)
    verdicts = usual.satisfied(asked, DT)
    assert verdicts.mean() == pytest.approx(1 / 3, abs=0.05)
    assert np.mean(verdicts == moved.satisfied(measured(asked), DT)) > 0.97
    assert not moved.satisfied(measured(asked), DT)[-1]
    assert len(moved.clauses) == len(usual.clauses)
    assert str(moved).count("abs(swing") == str(usual).count("abs(swing") > 0
