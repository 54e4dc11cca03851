"""What users write and pass, right or wrong."""

import pickle

import numpy as np
import pytest

from guiderail.stl import FormulaError, parse


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("a>0 or b>0 and c>0", "a>0 or (b>0 and c>0)"),
        ("a>0 implies b>0 implies c>0", "a>0 implies (b>0 implies c>0)"),
        ("not a>0 until b>0 and c>0", "((not(a>0)) until (b>0)) and c>0"),
        ("always a>0 and b>0", "(always(a>0)) and b>0"),
        ("3 <= force < 15", "3 <= force and force < 15"),
        ("ALWAYS [ 0 , inf ] (order>.5)\r\n\tAnd notch<1E3", "always(order>0.5) and notch<1000"),
        ("((a+b)*2 < (1))", "(a + b) * 2 < 1"),
    ],
)
def test_text_means_what_a_reader_expects(text, meant):
    assert parse(text) == parse(meant)


def test_arithmetic_is_pythons():
    signals = {"a": [7.0], "b": [2.0], "θ": [-3.0]}
    assert parse("a - b - 1 + a / b * 2 >= -abs(θ)").robustness(signals, 1) == 14


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("always(force <= )", 17, "expected a signal"),
        ("always(force <= 15", 19, "')'"),
        ("always(force)", 14, "one of <, <=, > and >="),
        ("alway(force < 1)", 6, "found '('"),
        ("x == 1", 3, "comparisons are"),
        ("x < 1 && y < 1", 7, "'&' has no meaning"),
        ("eventually[2,1](x < 1)", 11, "not after its end"),
        ("eventually[-1,1](x < 1)", 12, "a number"),
        ("x < 1e999", 5, "too large"),
        ("", 1, "found the end"),
    ],
)
def test_a_syntax_error_points_at_its_column(text, column, words):
    with pytest.raises(FormulaError) as caught:
        parse(text)
    message, shown, caret = str(pickle.loads(pickle.dumps(caught.value))).split("\n")
    assert message.startswith(f"column {column}: ")
    assert words in message
    assert (shown, caret) == (f"  {text}", " " * (column + 1) + "^")


def test_a_syntax_error_names_its_line():
    with pytest.raises(FormulaError, match="line 2, column 5"):
        parse("x < 1\nand and y < 1")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("not " * 100 + "x < 1", "nest 100"),
        ("not " * 2400 + "x < 1", "nest 100"),
        ("x" + "+x" * 4000 + " < 1", "nest 100"),
        ("x < 1 and " * 1000 + "x < 1", "10,000 characters"),
        ("1 < 2", "no signal"),
    ],
    ids=lambda value: value[:20],
)
def test_a_formula_past_the_limits_is_refused(text, words):
    with pytest.raises(ValueError, match=words):
        parse(text)


@pytest.mark.parametrize(
    "text", ["not " * 99 + "x < 1", "x > 9 or " * 1000 + "x < 1", "always " * 99 + "x < 1"], ids=len
)
def test_a_formula_at_the_limits_works(text):
    formula = parse(text)
    assert parse(str(formula)) == formula
    assert formula.explain({"x": [1.0]}, 1).robustness == 0


@pytest.mark.parametrize(
    ("text", "signals", "dt", "words"),
    [
        ("forse < 1", {"force": [1], "dirt": [1]}, 1, "'forse'; the known ones are force, dirt"),
        ("x < 1 or y < 1", {"x": [0, 0], "y": [0, np.nan]}, 0.5, r"'y' is NaN at sample 1 \(0.5"),
        ("x < 1", [{"x": [0]}, {"x": [0, None]}], 1, "NaN at sample 1 .* of trace 1"),
        ("x < 1", {"x": np.ma.masked_less([1, -1], 0)}, 1, "NaN"),
        ("not(x / x < 1)", {"x": [1, 0]}, 1, "x / x < 1 is NaN"),
        ("x < y", {"x": [1, 2], "y": [1]}, 1, "one shape"),
        ("x < 1", {"x": []}, 1, "have samples"),
        ("x < 1", {"x": 1}, 1, "one shape"),
        ("x < 1", {"x": [[1], [1, 2]]}, 1, "list of dicts"),
        ("x < 1", np.zeros(3), 1, "dict of arrays"),
        ("x < 1", [], 1, "empty"),
        ("x < 1", {"x": [1]}, 0, "dt must be"),
        ("x < 1", {"x": [1]}, np.nan, "dt must be"),
        ("always[0.01,0.02](x < 1)", {"x": [5, 5]}, 0.05, "holds no sample"),
        ("x < ?limit", {"x": [1]}, 1, "limit has no value"),
    ],
)
def test_bad_signals_are_refused_and_never_satisfy(text, signals, dt, words):
    for ask in (parse(text).robustness, parse(text).satisfied):
        with pytest.raises(ValueError, match=words):
            ask(signals, dt)


def test_a_monitor_refuses_nan_and_keeps_what_it_had():
    monitor = parse("always(x < 5 and y < 5)").monitor(1)
    monitor.update({"x": 1, "y": 1})
    with pytest.raises(ValueError, match="'y' is NaN"):
        monitor.update({"x": 9, "y": np.nan})
    assert monitor.robustness == 4


def test_padding_is_not_mistaken_for_a_bad_sample():
    traces = [{"x": [2.0]}, {"x": [2.0, 4.0]}]
    assert parse("always(x / x > 0)").robustness(traces, 1).tolist() == [1, 1]
