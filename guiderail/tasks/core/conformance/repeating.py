"""A seed, or a saved state, decides all that follows."""

import copy
import pickle

import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from guiderail.arrays import take
from guiderail.tasks.core.conformance.subject import (
    Subject,
    expect,
    expect_same,
    random_actions,
    replay,
)

_FORGOTTEN = "keep whatever lasts from step to step in remember(), and set it in _start()"


def the_seed_decides(subject: Subject) -> None:
    rollouts, kept = [], np.random.get_state()  # noqa: NPY002
    try:
        for global_seed, seed in ((1, 5), (2, 5), (2, 6)):
            np.random.seed(global_seed)  # noqa: NPY002
            before, env = np.random.get_state(), subject.make()  # noqa: NPY002
            rollouts.append(
                [env.reset(seed=seed), replay(env, random_actions(env, 20)), env.reset()]
            )
            expect_same(before, np.random.get_state(), "it uses NumPy's global generator")  # noqa: NPY002
    finally:
        np.random.set_state(kept)  # noqa: NPY002
    expect_same(
        rollouts[0],
        rollouts[1],
        "one seed gave two episodes; draw from PARAMETERS or self.generators",
    )
    expect(not data_equivalence(rollouts[0], rollouts[2]), "two seeds gave the same episode")


def a_used_environment_equals_a_new_one(subject: Subject) -> None:
    [episode], otherwise = (
        subject.episodes(1, seed=1),
        f"a reset leaves something behind; {_FORGOTTEN}",
    )
    for obs_mode in subject.obs_modes:
        both = subject.halfway(obs_mode=obs_mode)[0], subject.make(obs_mode=obs_mode)
        used, new = (
            (env.reset(seed=episode.seed), env.unwrapped.get_state(), replay(env, episode.actions))
            for env in both
        )
        expect_same(used, new, otherwise)


def copies_continue_identically(subject: Subject) -> None:
    for obs_mode in subject.obs_modes:
        env, rest = subject.halfway(obs_mode=obs_mode, render_mode="rgb_array")
        unrendered = copy.deepcopy(env)
        if "video" in subject.cameras:
            env.render()
        state, restored = env.unwrapped.get_state(), subject.make(obs_mode=obs_mode)
        restored.reset(seed=99)
        restored.unwrapped.set_state(state)
        twins = [unrendered, copy.deepcopy(env), pickle.loads(pickle.dumps(env)), restored]

        # Unwrapped, because the clock of Gymnasium's time limit is no part of a state.
        expected = replay(env.unwrapped, rest), env.reset()
        env.unwrapped.set_state(state)
        for twin in [*twins, env]:
            went = replay(twin.unwrapped, rest), twin.reset()
            expect_same(went, expected, f"a saved state misses something; {_FORGOTTEN}")


def an_episode_does_not_depend_on_its_batch(subject: Subject) -> None:
    episode = subject.episode
    for size, threads in ((1, 1), (5, 1), (5, 2)):
        envs, neighbours = subject.make_vec(size, threads=threads), np.arange(size) < size - 1
        envs.reset(seed=episode.seed - (size - 1))
        for step, actions in enumerate(random_actions(envs, len(episode))):
            if step % 7 == 0:
                envs.reset(options={"reset_mask": neighbours})
            actions[-1] = episode.actions[step]
            observations, rewards, *_ = envs.step(actions)
            expect_same(
                (take(observations, -1), rewards[-1]),
                (take(episode.observations, step + 1), episode.rewards[step]),
                f"step {step} differs in a batch of {size}; _start() must touch only its ids",
            )


CHECKS = (
    the_seed_decides,
    a_used_environment_equals_a_new_one,
    copies_continue_identically,
    an_episode_does_not_depend_on_its_batch,
)
