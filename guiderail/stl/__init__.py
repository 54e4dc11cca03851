"""Signal temporal logic: write a formula, monitor it, mine it, and find inputs that meet it."""

from guiderail.stl.explaining import Failure, Verdict
from guiderail.stl.formula import Formula, parse
from guiderail.stl.mining import mine
from guiderail.stl.monitor import Monitor
from guiderail.stl.parsing import FormulaError
from guiderail.stl.synthesis import LinearSystem, Plan, synthesize
from guiderail.stl.tightening import tightest
from guiderail.stl.wrappers import Specified, SpecifiedVector

__all__ = [
    "Failure",
    "Formula",
    "FormulaError",
    "LinearSystem",
    "Monitor",
    "Plan",
    "Specified",
    "SpecifiedVector",
    "Verdict",
    "mine",
    "parse",
    "synthesize",
    "tightest",
]
