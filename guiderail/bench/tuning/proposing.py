"""Which settings to try next, by Optuna's tree-structured Parzen estimator."""

import math
from contextlib import suppress
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState, create_trial

from guiderail.agents.core.search import Log, Space
from guiderail.bench.running.variants import entry, with_entries
from guiderail.bench.tuning.log import Trial

_DIGITS = 3


class Proposer:
    """Draws the settings of `space`, and leaves the others as they are in `centre`.

    A `spread` under 1 keeps that share of each range, around the centre.
    """

    def __init__(self, space: Space, centre: dict[str, Any], spread: float, seed: int) -> None:
        self._centre = centre
        # Choices go by number, since Optuna takes no lists among them.
        self._choices = {
            name: [list(each) if isinstance(each, tuple) else each for each in span]
            for name, span in space.items()
            if isinstance(span, list)
        }
        self._distributions = {
            name: _distribution(name, span, entry(centre, name), spread)
            for name, span in space.items()
        }
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True)
        self._study = optuna.create_study(direction="maximize", sampler=sampler)

    def learn(self, trial: Trial) -> None:
        """From a trial within its ranges. A pruned one counts as worse than any complete one."""
        with suppress(ValueError):
            values = {name: entry(trial.settings, name) for name in self._distributions}
            numbers = {name: each.index(values[name]) for name, each in self._choices.items()}
            complete = trial.state == "complete"
            known = create_trial(
                state=TrialState.COMPLETE if complete else TrialState.PRUNED,
                value=trial.objective if complete else None,
                intermediate_values=dict(enumerate(trial.stages.values())),
                params=values | numbers,
                distributions=self._distributions,
            )
            self._study.add_trial(known)

    def propose(self) -> dict[str, Any]:
        asked = self._study.ask(self._distributions)
        # Its outcome comes through `learn`, in rounded figures.
        self._study.tell(asked, state=TrialState.FAIL)
        drawn = {name: self._value(name, value) for name, value in asked.params.items()}
        return with_entries(self._centre, drawn)

    def _value(self, name: str, drawn: Any) -> Any:
        if name in self._choices:
            return self._choices[name][drawn]
        limits: Any = self._distributions[name]
        rounded = float(f"{drawn:.{_DIGITS}g}") if isinstance(drawn, float) else drawn
        return min(max(rounded, limits.low), limits.high)


def _distribution(name: str, span: Any, centre: Any, spread: float) -> BaseDistribution:
    if isinstance(span, list) and span:
        return CategoricalDistribution(range(len(span)))
    log = isinstance(span, Log)
    numbers = isinstance(span, tuple) and all(isinstance(each, int | float) for each in span)
    if not (
        numbers and len(span) == 2 and (0 if log else -math.inf) < span[0] < span[1] < math.inf
    ):
        raise ValueError(
            f"the search space of {name} must be (low, high), a Log of positive numbers, or a list "
            f"of choices; got {span!r}"
        )
    low, high = span
    if spread < 1 and isinstance(centre, int | float):
        there, back = (math.log, math.exp) if log else (float, float)
        middle, half = there(min(max(centre, low), high)), spread * (there(high) - there(low)) / 2
        low, high = max(back(middle - half), low), min(back(middle + half), high)
    if isinstance(centre, int) or (centre is None and isinstance(span[0], int)):
        return IntDistribution(math.floor(low), math.ceil(high), log=log)
    return FloatDistribution(low, high, log=log)
