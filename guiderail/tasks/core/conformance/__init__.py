"""Checks for the faults that users of other suites have reported. Our own tasks pass them too."""

from collections.abc import Callable, Sequence

from guiderail.choices import check_choice
from guiderail.tasks.core.conformance import observations, outcomes, repeating
from guiderail.tasks.core.conformance.subject import ConformanceError, NotApplicable, Subject
from guiderail.tasks.core.declarations import check_declarations
from guiderail.tasks.core.registry import resolve
from guiderail.tasks.core.task import Task

__all__ = ["CHECKS", "ConformanceError", "check_task"]

CHECKS: dict[str, Callable[[Subject], None]] = {
    check.__name__.replace("_", " "): check
    for check in (*repeating.CHECKS, *observations.CHECKS, *outcomes.CHECKS)
}


def check_task(task: Task | str, checks: Sequence[str] | None = None) -> dict[str, str]:
    """Run the checks, by default all, and say of each that it "passed" or why it was skipped.

    If any fails, a `ConformanceError` lists all that did. An environment that departs from one on
    purpose gives its name and the reason in `DEPARTURES`.
    """
    check_declarations(task := resolve(task))
    subject, report, failures = Subject(task), {}, []
    for name in CHECKS if checks is None else checks:
        check = CHECKS[check_choice("check", name, CHECKS)]
        try:
            subject.unless_it_departs(name)
            check(subject)
            report[name] = "passed"
        except NotApplicable as reason:
            report[name] = f"skipped: {reason}"
        except ConformanceError as error:
            failures.append(f"- {name}: {error}")
    if failures:
        raise ConformanceError(
            "\n".join([f"{task.name} fails {len(failures)} check(s):", *failures])
        )
    return report
