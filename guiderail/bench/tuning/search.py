"""Trials, until the log has enough of them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from statistics import median
from typing import Any

from guiderail.agents.core.problem import problem_for
from guiderail.agents.core.registry import agent_class
from guiderail.agents.core.settings import same_settings, stored_form
from guiderail.agents.tuned import read_tuned
from guiderail.bench.running import workers
from guiderail.bench.running.variants import validated, with_entries
from guiderail.bench.tuning.log import Trial, TrialLog, best_of
from guiderail.bench.tuning.proposing import Proposer
from guiderail.bench.tuning.trial import TrialJob

_LEAST_RIVALS = 4  # trials that must have reached a stage before any is pruned there


def search(
    job: TrialJob,
    log: TrialLog,
    trials: int,
    *,
    seconds: float,
    held: Mapping[str, Any],
    spread: float = 1.0,
    count: int = 1,
    progress: workers.Listener = lambda *_: None,
    ended: Callable[[int, Trial], None] = lambda *_: None,
) -> Trial | None:
    """Run `job` under other settings on `count` workers, and return the log's best trial.

    No trial starts once the log has `trials` under the job's terms, or `seconds` under any. The
    first is of the present settings, with those that are `held`, unless the log has it.
    """
    task, terms = job.task, job.terms
    kind, every = agent_class(job.agent, task), log.read()
    alike = [each for each in every if each.terms == terms]
    defaults = kind.default_settings(task.name)

    def completed(settings: Mapping[str, Any]) -> dict[str, Any]:
        return stored_form(validated(defaults, settings))

    def tried(settings: dict[str, Any]) -> bool:
        return any(same_settings(each.settings, settings) for each in alike)

    # Settings that were edited by hand, or chosen under other terms, get their trial before
    # another's can replace them.
    best, stored = best_of(alike), log.settings_path.is_file()
    centre = completed(read_tuned(log.settings_path).settings) if stored else stored_form(defaults)
    if best and (not stored or tried(centre)):
        centre = completed(best.settings)
    centre = completed(with_entries(centre, held))
    problem = problem_for(task, 0)
    kind(problem, validated(defaults, centre))  # it may refuse them, and should before any trial
    space = {name: span for name, span in kind.search_space(problem).items() if name not in held}
    untried = not tried(centre)
    if not (space or held):
        raise ValueError(f"{job.agent} has nothing to tune: give its class a SEARCH")
    proposer, started = Proposer(space, centre, spread, seed=len(every)), list[TrialJob]()
    for each in alike:
        proposer.learn(each)

    def works() -> Iterator[workers.Work]:
        for number in range(trials - len(alike) if space else min(untried, trials - len(alike))):
            if log.tuning(every).seconds >= seconds:
                return
            # What was asked for by name is never pruned.
            first = untried and not number
            settings, bars = (centre, {}) if first else (proposer.propose(), _bars(alike))
            started.append(replace(job, settings=settings, bars=bars))
            yield started[-1].compute

    if count > 1:
        outcomes = workers.in_processes(works(), progress, count)
    else:
        outcomes = workers.in_this_process(works(), progress)
    with closing(outcomes):
        for index, trial in outcomes:
            if isinstance(trial, workers.RunFailure):
                settings, reason = started[index].settings, trial.reason
                trial = Trial(
                    state="failed", seconds=0, terms=terms, settings=settings, reason=reason
                )
            if trial.state == "failed" and untried and not index:
                raise ValueError(f"{job.agent} fails under its first settings: {trial.reason}")
            log.append(trial)
            every, alike = [*every, trial], [*alike, trial]
            proposer.learn(trial)
            if best := best_of(alike):
                log.choose(best.settings, every)
            ended(index, trial)
    # Another command may have added to the log meanwhile.
    every = log.read()
    if best := best_of([each for each in every if each.terms == terms]):
        log.choose(best.settings, every)
    return best


def _bars(trials: list[Trial]) -> dict[str, float]:
    """The median stopping rule (Golovin et al., 2017)."""
    stages = {stage for each in trials for stage in each.stages}
    reached = {s: [each.stages[s] for each in trials if s in each.stages] for s in stages}
    return {s: median(values) for s, values in reached.items() if len(values) >= _LEAST_RIVALS}
