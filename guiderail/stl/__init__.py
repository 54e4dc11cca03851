"""Signal temporal logic: write a formula, monitor it, mine it, and find inputs that meet it."""

from guiderail.stl.explaining import Failure, Verdict
from guiderail.stl.formula import Formula, parse
from guiderail.stl.monitor import Monitor
from guiderail.stl.parsing import FormulaError

__all__ = ["Failure", "Formula", "FormulaError", "Monitor", "Verdict", "parse"]
