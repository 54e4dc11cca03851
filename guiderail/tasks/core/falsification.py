"""Looking for the start and the hidden parameters under which a policy does worst."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import gymnasium as gym
import numpy as np

from guiderail.arrays import Array, Floats, Mask
from guiderail.envs import VectorEnv
from guiderail.stl import Formula, Verdict, parse
from guiderail.tasks.core.adapting import adapt
from guiderail.tasks.core.counterexample import Counterexample, stored_options
from guiderail.tasks.core.episodes import record
from guiderail.tasks.core.registry import resolve
from guiderail.tasks.core.rollout import rollout_options
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.core.specification import formula_of
from guiderail.tasks.core.task import Task

if TYPE_CHECKING:
    from guiderail.stl.searching import Coverage

MAX_EPISODES = 100_000


@dataclass(frozen=True, kw_only=True)
class Falsification:
    """The arrays have one entry per episode, in the order in which they were tried."""

    worst: Counterexample
    verdict: Verdict
    """On the worst episode."""
    robustness: Floats
    satisfied: Mask
    spread: Mask
    """The episodes that were evenly spread. Only they say how common failure is."""
    coverage: "Coverage"

    def __str__(self) -> str:
        failed, even = ~self.satisfied, self.spread
        outcome = "None failed, which is evidence and no proof."
        if failed.any():
            outcome = (
                f"{failed.sum():,} failed, first number {failed.argmax() + 1:,}. "
                f"Of the {even.sum():,} that were evenly spread, {failed[even].sum():,} failed."
            )
        return (
            f"Tried {len(failed):,} episodes. {outcome}\n"
            f"They cover {self.coverage}.\n"
            f"The worst: {self.verdict}"
        )


class _Trial(NamedTuple):
    satisfied: bool
    robustness: float
    point: Array
    spread: bool


def falsify(
    policy: Any,
    env_id: Task | str,
    formula: Formula | str | None = None,
    episodes: int = 400,
    *,
    seed: int = 0,
    until_failure: bool = False,
    progress: Callable[[float], None] = lambda _: None,
    **options: Any,
) -> Falsification:
    """Search all that a reset draws, within the split's ranges, for the lowest robustness.

    It takes the policies, names and `options` that `evaluate` takes. `formula` defaults to the
    task's specification.
    """
    from guiderail.stl.searching import Coverage  # SciPy is slow to import

    if not 1 <= episodes <= MAX_EPISODES:
        raise ValueError(f"episodes must be from 1 to {MAX_EPISODES:,}, got {episodes}")
    policy, task = adapt(policy), resolve(env_id, seed, **options)
    if formula is None:
        task.required("specification", "a search with no formula")
        formula = formula_of(task)
    formula, seeds = parse(formula), episode_seeds(seed, Stream.FALSIFICATION, episodes)
    searches: Any = [(seeds, task.env_options)]
    if hasattr(policy, "prepare"):  # it can act only in the groups that it is prepared for
        searches = ((seeds[group.episodes], group.options) for group in task.groups(policy, seeds))

    rounds = chain.from_iterable(_rounds(policy, task, formula, *each) for each in searches)
    trials, lowest = list[_Trial](), (True, np.inf)
    for tried, case, its_verdict in rounds:
        if (low := min(trial[:2] for trial in tried)) < lowest or not trials:
            lowest, worst, verdict = low, case, its_verdict
        trials += tried
        progress(len(trials) / episodes)
        if until_failure and not verdict.satisfied:
            break
    satisfied, robustness, points, spread = map(np.array, zip(*trials, strict=True))
    return Falsification(
        worst=worst,
        verdict=verdict,
        robustness=robustness,
        satisfied=satisfied,
        spread=spread,
        coverage=Coverage.of(points),
    )


def _rounds(
    policy: Any,
    task: Task,
    formula: Formula,
    seeds: Sequence[int],
    options: dict[str, Any],
) -> Iterator[tuple[list[_Trial], Counterexample, Verdict]]:
    """Each round's trials, and the worst of them."""
    from guiderail.stl.searching import ROUND, Search

    options = rollout_options(options)
    with closing(gym.make_vec(task.env_id, 1, **options)) as envs:
        simulation, dt = cast(VectorEnv, envs).simulation, cast(VectorEnv, envs).dt
    space = simulation.starts()
    search = Search(space.dimensions, seeds[0], lambda at: ~simulation.conflicting(space.at(at)))
    stored = stored_options(options)
    for first in range(0, len(seeds), ROUND):
        batch = seeds[first : first + ROUND]
        points = search.ask(len(batch))
        starts = space.at(points)
        played = list(record(policy, task.env_id, batch, batch=task.batch, pins=starts, **options))
        signals = [episode.signals for episode in played]
        clauses = np.column_stack([each.robustness(signals, dt) for each in formula.clauses])
        search.tell(points, clauses)
        satisfied, robustness = formula.satisfied(signals, dt), clauses.min(axis=1)
        worst = np.lexsort((robustness, satisfied))[0]
        yield (
            list(map(_Trial, satisfied, robustness, points, search.spread[first:])),
            Counterexample(
                env_id=task.env_id,
                options=stored,
                seed=batch[worst],
                start={name: values[worst].tolist() for name, values in starts.items()},
                actions=played[worst].actions.tolist(),
                formula=str(formula),
            ),
            formula.explain(signals[worst], dt),
        )
