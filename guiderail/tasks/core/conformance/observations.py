"""Observations are in their space, current, and the caller's to keep."""

import copy

import numpy as np

from guiderail.tasks.core.conformance.subject import (
    NotApplicable,
    Subject,
    expect,
    expect_same,
    opposite,
    random_actions,
    replay,
)


def observations_stay_in_their_space(subject: Subject) -> None:
    """Under the expert's actions, random ones, and saturated ones that are held."""
    for obs_mode, split in (("state", "standard"), (subject.obs_modes[-1], "shifted")):
        envs, policy = subject.make_vec(6, obs_mode=obs_mode, split=split), subject.noisy(0)
        envs.reset(seed=0)
        actions = random_actions(envs, subject.time_limit + 5)
        for step, action in enumerate(actions):
            action[0] = policy.law(envs.simulation)[0]
            action[1] = np.sign(action[1])
            action[2:5] = np.sign(actions[step // 60][2:5])
            observations, rewards, *_ = envs.step(action)
            expect(observations in envs.observation_space, f"one is outside it at step {step}")
            expect(np.isfinite(rewards).all(), f"a reward is not finite at step {step}")


def every_reading_varies(subject: Subject) -> None:
    subject = subject.without_conditions()
    spans = np.ptp(np.concatenate([each.observations for each in subject.episodes(8)]), axis=0)
    fixed = {name for name, at in subject.simulation.STATE.slices.items() if spans[at].min() < 1e-4}
    subject.expect_departures("varies", fixed, "an entry never changes, or is always saturated")


def no_reading_lags_the_physics(subject: Subject) -> None:
    simulation = subject.halfway()[0].unwrapped.simulation
    observed = simulation.observe()
    simulation.physics.fill_trace(np.array([0]))  # recomputes every sensor from the present state
    expect_same(
        simulation.observe(), observed, "one is a substep old; read physics.sensor()[:, -1]"
    )


def readings_answer_an_action_at_once(subject: Subject) -> None:
    subject = subject.without_conditions()
    env, rest = subject.halfway()
    core, differences = env.unwrapped, []
    for start in range(max(1, min(len(rest) - 5, 100))):
        state, actions = core.get_state(), rest[start : start + 5]
        other = [step[0] for step in replay(core, opposite(actions))]
        core.set_state(state)
        differences.append(np.not_equal([step[0] for step in replay(core, actions)], other))
        core.set_state(state)
        core.step(rest[start])
    answers = np.any(differences, axis=0)
    if subject.discrete:  # a turn moves nothing until the next step forward
        expect(answers[0].any(), "none does")
        return
    slices = subject.simulation.STATE.slices.items()
    late = {name for name, at in slices if answers[:, at].any() and not answers[0, at].any()}
    subject.expect_departures("is current", late, "one answers only in a later step")


def nothing_returned_is_later_overwritten(subject: Subject) -> None:
    for obs_mode in subject.obs_modes:
        for env in (subject.make(obs_mode=obs_mode), subject.make_vec(2, obs_mode=obs_mode)):
            core = env.unwrapped
            kept = {"reset": env.reset(seed=0), "step": env.step(env.action_space.sample())}
            kept |= {k: getattr(core, k)() for k in ("truth", "signals", "constraint", "get_state")}
            copies = copy.deepcopy(kept)
            replay(env, random_actions(env, 30))
            env.reset(seed=1)
            for name, value in kept.items():
                expect_same(value, copies[name], f"{name}() returns a live array; return a copy")


def the_cameras_show_the_episode(subject: Subject) -> None:
    if not (views := [name for name in ("video", "observation") if name in subject.cameras]):
        raise NotApplicable('the scene has no camera named "video" or "observation"')
    (halfway, _), start = subject.halfway(), subject.make()
    start.reset(seed=subject.episode.seed + 1)
    for view in views:
        first, later = (
            env.unwrapped.picture(view, (120, 160))["color"] for env in (start, halfway)
        )
        expect(np.any(first != later), f"nothing moves before the camera {view!r}")


CHECKS = (
    observations_stay_in_their_space,
    every_reading_varies,
    no_reading_lags_the_physics,
    readings_answer_an_action_at_once,
    nothing_returned_is_later_overwritten,
    the_cameras_show_the_episode,
)
