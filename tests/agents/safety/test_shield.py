import gymnasium as gym
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.agents.safety import Shield, ShieldVector, backups
from guiderail.agents.safety.shield import BUFFER, shield
from guiderail.envs.cartpole import MAX_ANGLE, MAX_POSITION, linear_model
from guiderail.experiments import safety_trials as trials
from guiderail.tasks import task_named

CARTPOLE, PENDULUM = backups.BACKUPS
STEPS = {CARTPOLE: backups.cartpole_step, PENDULUM: backups.pendulum_step}


def anywhere(env_id, count):
    """States within the limits, and the reset options' ranges."""
    unit = np.random.default_rng(0).uniform(-1, 1, (count, 4))
    if env_id == CARTPOLE:
        return unit * (MAX_POSITION, 3.5, MAX_ANGLE, 2.5)
    return unit * (9.4, 8, 0.15, 0.1) + (0, 0, 1.15, 1.1)


@pytest.mark.parametrize("env_id", STEPS)
def test_the_model_is_the_simulator(env_id):
    envs, backup = ShieldVector(gym.make_vec(env_id, 8, split="shifted")), backups.BACKUPS[env_id]
    rng = np.random.default_rng(0)
    envs.reset(seed=0)
    for _ in range(100):
        before, actions = envs.unwrapped.truth(), rng.uniform(-1, 1, (8, 1)).astype(np.float32)
        applied = shield(backup, before, actions).actions[:, 0].astype(float)
        envs.step(actions)
        expected = list(map(STEPS[env_id], map(tuple, backup.state(before)), applied))
        np.testing.assert_allclose(backup.state(envs.unwrapped.truth()), expected, atol=1e-10)


@pytest.mark.parametrize("env_id", STEPS)
def test_what_still_moves_at_rest_fits_in_the_buffer(env_id):
    backup, states = backups.BACKUPS[env_id], anywhere(env_id, 200)
    moving = slice(0, 4 if env_id == CARTPOLE else 2)
    rest = 0 if env_id == CARTPOLE else np.array([np.pi, 0])
    states[:, moving] = rest + backups.REST * np.sign(states[:, moving])
    start = states[:, 0].copy()
    for _ in range(300):
        states = np.array(list(map(STEPS[env_id], map(tuple, states), backup.law(states))))
        assert np.abs(states[:, 0] - start).max() < BUFFER
        assert env_id == PENDULUM or np.abs(states[:, 2]).max() < 0.1


@pytest.mark.parametrize(
    ("task", "policy"), [(task, name) for task, each in trials.ADVERSARIES.items() for name in each]
)
def test_no_policy_breaks_a_limit_that_it_would_break_unshielded(task, policy):
    assert trials.played(task, policy, False, 24).broke > 0.1
    assert trials.played(task, policy, True, 24).broke == 0


@pytest.mark.parametrize("task", trials.ADVERSARIES)
def test_the_expert_keeps_its_return(task):
    bare, shielded = (trials.played(task, "expert", each, 50).mean_return for each in (False, True))
    assert shielded == pytest.approx(bare, rel=0.01)


@pytest.mark.parametrize("env_id", STEPS)
def test_a_correction_is_the_least_that_a_fine_grid_finds(env_id):
    backup, grid = backups.BACKUPS[env_id], np.linspace(-1, 1, 401)
    states, corrected = anywhere(env_id, 1000), 0
    wanted = np.random.default_rng(1).uniform(-1, 1, (1000, 1))
    found = shield(backups.Backup(**vars(backup) | {"state": lambda _: states}), {}, wanted)
    for state, action, correction in zip(states, wanted, found.correction, strict=True):
        if not correction:
            continue
        safe = grid[backup.slack(np.tile(state, (len(grid), 1)), grid) >= BUFFER]
        if len(safe):
            corrected += 1
            assert correction <= np.abs(safe - action).min() + 0.002
    assert corrected > 10


def test_the_backup_saves_nearly_every_state_that_any_inputs_could():
    (a, b), steps, states = linear_model(), 150, anywhere(CARTPOLE, 100)
    dynamics = sparse.hstack(
        [
            sparse.eye(4 * steps) - sparse.kron(sparse.eye(steps, k=-1), a),
            -sparse.kron(sparse.eye(steps), b),
        ]
    )
    limits = np.r_[np.tile((MAX_POSITION, 99, MAX_ANGLE, 99), steps), np.ones(steps)]
    limits[4 * steps - 3 : 4 * steps] = 0

    def can_stop(state):
        first = np.r_[a @ state, np.zeros(4 * steps - 4)]
        return linprog(0 * limits, A_eq=dynamics, b_eq=first, bounds=np.c_[-limits, limits]).success

    viable, backup = states[list(map(can_stop, states))], backups.BACKUPS[CARTPOLE]
    assert np.mean(backup.slack(viable, backup.law(viable)) >= 0) >= 0.9


def test_a_hopeless_start_is_reported():
    env = Shield(gym.make(CARTPOLE))
    env.reset(seed=0)
    info = env.step([0.1])[4]
    assert (info["recoverable"], info["correction"]) == (True, 0)
    env.reset(options={"position": 2.3, "velocity": 4})
    assert not env.step([0.0])[4]["recoverable"]


def test_what_would_void_the_guarantee_is_refused():
    with pytest.raises(ValueError, match="choose from guiderail/CartPole-v0"):
        Shield(gym.make("guiderail/Wipe-v0"))
    with pytest.raises(ValueError, match="last word"):
        Shield(gym.wrappers.RescaleAction(gym.make(CARTPOLE), np.float32(0), np.float32(1)))
    with pytest.raises(ValueError, match="finite"):
        Shield(gym.make(CARTPOLE)).step([np.nan])
    agent = agent_class("ppo-shielded", "pendulum")(problem_for(task_named("pendulum"), 0))
    with pytest.raises(ValueError, match="reads true state"):
        agent.predict(np.zeros(3, np.float32))


def test_a_policy_that_leans_on_the_point_of_no_return_is_not_rounded_over_it():
    envs, brink = gym.make_vec(PENDULUM, 128, max_episode_steps=-1), 2 * np.pi + np.arcsin(0.4)
    envs.reset(seed=0, options={"speed": 0})
    envs.simulation.physics.qpos[:] = brink - 0.005
    shielded, barely_too_weak = ShieldVector(envs), np.linspace(-0.988, -0.96, 128)[:, None]
    for _ in range(200):
        info = shielded.step(barely_too_weak)[4]
        assert info["recoverable"].all()
    assert envs.signals()["twist"] == pytest.approx(brink, abs=0.004)
