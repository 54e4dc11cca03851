"""The measurements behind `guiderail reproduce programs`."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.agents.programs import Motion, Rig, Segment, cluster, imitate, segment
from guiderail.agents.programs.induction import shortest
from guiderail.arrays import Array, Floats, Ids, Mask, take
from guiderail.bench.running.run import fit
from guiderail.envs.core.arm import MAX_JOINT_SPEED
from guiderail.envs.inspection import routines
from guiderail.envs.inspection.environment import Inspect
from guiderail.tasks.core.episodes import Episode, record
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.inspection.expert import GAINS, aim, visit_in_turn
from guiderail.tasks.inspection.scores import degrees_apart
from guiderail.tasks.inspection.task import TASK


class Shown(NamedTuple):
    """An episode of the expert's, with the object that it steered for at each step."""

    episode: Episode
    aims: Ids

    @property
    def images(self) -> Array:
        return self.episode.observations["image"][:-1]

    @property
    def motion(self) -> Motion:
        angles = self.episode.observations["proprioception"][:-1]
        return Motion(angles, MAX_JOINT_SPEED * self.episode.actions, limit=MAX_JOINT_SPEED)

    @property
    def goals(self) -> Floats:
        return self.episode.truth["goals"][0]

    @property
    def turns(self) -> Ids:
        """The first step of each visit but the first."""
        return np.flatnonzero(np.diff(self.aims)) + 1


def shown(program: int, seed: int) -> Shown:
    aims = []

    def noting(env: Inspect) -> Array:
        aims.append(aim(env)[0])
        return visit_in_turn(env)

    options = TASK.for_run(program).env_options
    return Shown(next(record(Expert(noting), TASK.env_id, [seed], **options)), np.array(aims))


def demonstration(program: int) -> Shown:
    """The one that `program` gets in the run of that number."""
    return shown(program, episode_seeds(program, Stream.DEMONSTRATIONS, 1)[0])


class Explained(NamedTuple):
    segments: list[Segment]
    errors: Floats
    """Degrees, for each true visit: of the goal of the segment that holds its middle step."""
    hasty: Mask
    """Whether the expert turned away from it early."""
    exact: bool
    short: bool
    """Whether the induced program is exact, and no longer than the true one."""


def explained(method: str, program: int) -> Explained:
    given, true = demonstration(program), routines.numbered(program)
    motion = given.motion
    segments = segment(given.images, motion, Rig.of_inspect(), method, program)
    edges = [0, *given.turns, len(motion)]
    errors = [
        degrees_apart(law.goal[None], given.goals)[0, given.aims[start]]
        for start, stop in pairwise(edges)
        for first, last, law in segments
        if first <= (start + stop) // 2 < last
    ]
    hasty = np.diff(given.episode.truth["done"])[np.array(edges[1:]) - 1] > 0

    symbols = cluster(motion, segments)
    induced = shortest(symbols.sequence, doubtful=symbols.doubtful)
    objects = degrees_apart(np.array([law.goal for law in symbols.laws]), given.goals).argmin(1)
    exact = objects[routines.expand(induced)].tolist() == routines.expand(true)
    short = exact and routines.size(induced) <= routines.size(true)
    return Explained(segments, np.array(errors), hasty, exact, short)


def saliency(program: int) -> Floats:
    given = demonstration(program)
    network = imitate(given.images, given.motion, seed=program)
    return network.saliency(given.images, given.motion.angles)


def corrupted(count: int, trials: int) -> Floats:
    """The shares of the talk's sequence that give a loop round a palindrome, and the true order."""
    generator, true = np.random.default_rng(count), routines.expand(routines.TALK)
    outcomes = []
    for _ in range(trials):
        symbols, places = np.array(true), generator.choice(len(true), count, replace=False)
        symbols[places] += generator.integers(1, routines.OBJECTS, count)
        block = shortest(symbols % routines.OBJECTS)
        bodies = [part for each in block if isinstance(each, routines.Loop) for part in each.body]
        looped = any(isinstance(part, routines.Palindrome) for part in bodies)
        outcomes.append((looped, routines.expand(block) == true))
    return np.mean(outcomes, axis=0)


def predicted(name: str, quick: bool) -> tuple[Floats, Mask]:
    """An agent's error in the goal, in degrees, at each step of episodes that it has not seen.

    The goal is the one that its action implies under the expert's gain, so steps on which the law
    is clipped are left out. With the errors comes whether each step lies between a visit and the
    expert's turn away from it, whose moment is partly chance.
    """
    program = 1 if quick else 0
    task = replace(TASK.quick() if quick else TASK, env_options=TASK.for_run(program).env_options)
    agent = agent_class(name, task.name)(problem_for(task, 0))
    fit(agent, task)
    errors, turning = [], []
    for seed in episode_seeds(0, Stream.EVALUATION, 1 if quick else 20):
        given = shown(program, seed)
        angles, gains = given.motion.angles, GAINS[given.aims, None]
        actions = [
            agent.predict(take(given.episode.observations, step), episode_start=starting)[0]
            for step, starting in enumerate(np.arange(len(angles)) == 0)
        ]
        wanted = gains * (given.goals[given.aims] - angles)
        free = np.abs(wanted).max(axis=1) < MAX_JOINT_SPEED
        misses = np.degrees((MAX_JOINT_SPEED * np.array(actions) - wanted) / gains)
        errors.append(np.sqrt(np.mean(misses**2, axis=1))[free])
        truth = given.episode.truth
        lingering = given.aims != truth["sequence"][0][truth["done"][:-1]]
        lingering[given.turns] = True
        turning.append(lingering[free])
    return np.concatenate(errors), np.concatenate(turning)
