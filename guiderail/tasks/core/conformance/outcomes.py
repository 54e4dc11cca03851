"""Rewards, limits and success mean what they say."""

import copy

import numpy as np

from guiderail.envs.core.parameters import SPLITS
from guiderail.tasks.core.conformance.subject import NotApplicable, Subject, expect, opposite
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.specification import formula_of

_SINKING = 2e-4  # m: what rests on something sinks in a little


def a_reset_is_safe_and_no_success(subject: Subject) -> None:
    for split in SPLITS:
        envs = subject.make_vec(500, split=split)
        _, info = envs.reset(seed=0)
        expect(not info["is_success"].any(), f"some starts of the {split} split succeed already")
        expect(not info["cost"].any(), f"some starts of the {split} split break a limit")
        depth = envs.simulation.physics.deepest_contact()
        expect(depth < _SINKING, f"geoms start {1000 * depth:.1f} mm inside one another")


def doing_nothing_fails(subject: Subject) -> None:
    space = subject.simulation.action_space
    still = Expert(lambda env: np.zeros((env.size, *space.shape), space.dtype))
    expect(not score(still, subject.task, range(3))["success"].any(), "the zero action succeeds")


def reward_follows_the_action(subject: Subject) -> None:
    env, rest = subject.without_conditions().halfway()
    twin = copy.deepcopy(env)
    answers = env.step(rest[0])[1] != twin.step(opposite(rest[0]))[1]
    expect(answers, "opposite actions earned the same; pay for the state after the action")


def finishing_is_paid_once(subject: Subject) -> None:
    env, episode = subject.make().unwrapped, subject.episode
    if not (episode.success and episode.terminated):
        raise NotApplicable("no episode was seen to end in success")
    for _ in range(2):
        env.reset(seed=episode.seed)
        paid = []
        for action in [*episode.actions, *np.zeros_like(episode.actions[[0, 0, 0]])]:
            env.step(action)
            if "finishing" not in (terms := env.simulation.reward_terms()):
                raise NotApplicable('no term of the reward is named "finishing"')
            paid.append(terms["finishing"][0])
        at_the_end = np.flatnonzero(paid).tolist() == [len(episode) - 1]
        expect(at_the_end, "it is paid at other steps than the last; use first_success()")


def the_expert_succeeds_safely(subject: Subject) -> None:
    env, safe = subject.make(), 0
    expert = subject.expert.watching(env.unwrapped.simulation)
    for seed in range(7000, 7020):
        (observation, _), cost, done = env.reset(seed=seed), 0, False
        while not done:
            action, _ = expert.predict(observation)
            expect(
                action in env.action_space, f"its action {action!r} is not in {env.action_space}"
            )
            observation, _, terminated, truncated, info = env.step(action)
            cost, done = cost + info["cost"], terminated or truncated
        safe += info["is_success"] and not cost
    expect(safe >= 19, f"it did in {safe} of 20 episodes, and should in 19")


def the_specification_has_every_limit(subject: Subject) -> None:
    if subject.task.specification is None:
        raise NotApplicable("the task has no specification")
    formula, dt = formula_of(subject.task), subject.simulation.CONTROL_PERIOD
    for episode in subject.episodes(1 if subject.task.batch == 1 else 6, noise=0.6):
        written = np.array([clause.robustness(episode.signals, dt) for clause in formula.clauses])
        for name, margins in episode.margins.items():
            found = np.isclose(written, margins.min(), atol=1e-3).any()
            expect(found, f"no clause has the margin of {name!r}; write always(signal <= limit)")


CHECKS = (
    a_reset_is_safe_and_no_success,
    doing_nothing_fails,
    reward_follows_the_action,
    finishing_is_paid_once,
    the_expert_succeeds_safely,
    the_specification_has_every_limit,
)
