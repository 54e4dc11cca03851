import gymnasium as gym
import numpy as np
import pytest
import torch
from scipy.ndimage import center_of_mass
from scipy.optimize import least_squares

import guiderail
from guiderail.agents.core.problem import problem_for
from guiderail.agents.programs import (
    Grounding,
    Motion,
    Rig,
    Routine,
    change_points,
    cluster,
    crop_around,
    filter_laws,
    flat_prior,
    imitate,
    learn_routine,
    saliency_prior,
    upcoming_prior,
)
from guiderail.agents.programs.agent import Programmed
from guiderail.agents.switching import find_laws
from guiderail.bench.video.recording import frames
from guiderail.envs.inspection.environment import NAMES
from guiderail.experiments.program_trials import demonstration, explained
from guiderail.tasks.core.rollout import rollout
from guiderail.tasks.inspection.scores import degrees_apart
from guiderail.tasks.inspection.task import TASK

pytestmark = pytest.mark.slow


ID, PROGRAM = TASK.env_id, 7
GOALS = np.array([[1.0, 0.0, 0.5], [-0.5, 0.8, 0.0], [0.2, -0.9, -0.6], [0.9, 0.9, -0.9]])
GAINS, ORDER = np.array([2.0, 3.0, 1.5, 2.5]), [0, 1, 2, 1, 0, 3, 0, 1, 2]


def synthetic(order=ORDER, noise=0.05, limit=np.inf, steps=20):
    generator, angles, velocities = np.random.default_rng(0), [np.zeros(3)], []
    for goal in np.repeat(order, steps):
        wanted = GAINS[goal] * (GOALS[goal] - angles[-1]) + generator.normal(0, noise, 3)
        velocities.append(wanted.clip(-limit, limit))
        angles.append(angles[-1] + 0.1 * velocities[-1])
    return Motion(angles[:-1], velocities, limit=limit)


@pytest.fixture(scope="module")
def given():
    return demonstration(PROGRAM)


@pytest.fixture(scope="module")
def routine(given):
    return learn_routine(given.images, given.motion.angles, given.motion.velocities)


def success(policy, program, split="shifted", episodes=6):
    options = {"program": program, "split": split, "obs_mode": "pixels"}
    return guiderail.evaluate(policy, ID, episodes, seed=99, **options)


def test_the_closed_form_is_scipys_least_squares():
    motion = synthetic()
    x, u = motion.angles[20:40], motion.velocities[20:40]
    best = least_squares(lambda p: (p[0] * (p[1:] - x) - u).ravel(), np.ones(4))
    goal, gain, misfit = motion.fit(motion.sums(20, 40))
    np.testing.assert_allclose([gain, *goal], best.x, atol=1e-6)
    assert misfit == pytest.approx(2 * best.cost / motion.noise**2)


@pytest.mark.parametrize(("noise", "limit"), [(0, np.inf), (0.1, np.inf), (0.05, 2.0)])
def test_switches_gains_goals_and_their_number_are_recovered(noise, limit):
    motion = synthetic(noise=noise, limit=limit)
    symbols = cluster(motion, change_points(motion))
    assert symbols.sequence == ORDER
    assert symbols.labels.tolist() == np.repeat(ORDER, 20).tolist()
    np.testing.assert_allclose([law.goal for law in symbols.laws], GOALS, atol=0.04)
    np.testing.assert_allclose([law.gain for law in symbols.laws], GAINS, rtol=0.06)


@pytest.mark.parametrize("order", [[2], [0, 1, 2, 3]])
def test_symbols_need_no_repeats(order):
    motion = synthetic(order)
    assert cluster(motion, change_points(motion)).sequence == list(range(len(order)))


def test_a_goal_is_found_though_the_arm_turns_away_early():
    motion = synthetic([1, 2], noise=0.01, steps=6)
    assert np.linalg.norm(motion.angles - GOALS[1], axis=1).min() > 0.1
    np.testing.assert_allclose(change_points(motion)[0].law.goal, GOALS[1], atol=0.02)


def test_the_filter_follows_the_laws_and_a_better_prior_helps(given):
    motion, rig = given.motion, Rig.of_inspect()
    ideal = np.zeros(given.images.shape[:3])
    ideal[:, *rig.pixels(given.episode.truth["places"][0], (64, 64)).round().astype(int).T] = 1

    def error(prior):
        goals = np.array([each.law.goal for each in filter_laws(motion, prior)])
        return degrees_apart(goals, given.goals).min(axis=1).mean()

    informed = error(upcoming_prior(motion)), error(saliency_prior(motion, ideal, rig))
    assert max(informed) < 2 < error(flat_prior(motion))


def test_saliency_is_the_gradient_by_finite_differences(given):
    motion = given.motion
    network = imitate(given.images, motion, updates=20)
    image, pose = given.images[:1], motion.angles[:1]
    saliency = network.saliency(image, pose)[0]
    row, column = np.unravel_index(saliency.argmax(), saliency.shape)

    def squares(channel, change):
        seen = torch.tensor(image[None]).float()
        seen[0, 0, row, column, channel] += change
        return network(seen, torch.tensor(pose[None]).float())[0].double().square().sum().item()

    slopes = np.array([squares(k, 0.5) - squares(k, -0.5) for k in range(3)])
    contrast = image[0, row, column] - np.median(image[0], axis=(0, 1))
    assert saliency[row, column] == pytest.approx(np.abs(slopes * contrast).sum(), rel=0.15)


def test_the_networks_memory_gives_the_same_step_by_step(given):
    network = imitate(given.images, given.motion, updates=2)
    images, poses = (
        torch.tensor(given.images[None, :6]),
        torch.tensor(given.motion.angles[None, :6]),
    )
    whole, state = network(images, poses.float())[0], None
    for step in range(6):
        output, state = network(images[:, step, None], poses[:, step, None].float(), state)
        torch.testing.assert_close(output[:, 0], whole[:, step], atol=1e-5, rtol=0)


@pytest.mark.parametrize("program", [201, 202, 203, 204])
def test_one_demonstration_gives_the_program(program):
    assert explained("change-points", program).short


def test_velocities_that_were_measured_serve_when_their_lag_is_taken_out(given):
    angles = given.episode.observations["proprioception"]
    motion = Motion(angles[:-2], np.diff(angles, axis=0)[1:] / 0.1, noise=0.15)
    symbols = cluster(motion, change_points(motion))
    objects = degrees_apart(np.array([law.goal for law in symbols.laws]), given.goals).argmin(1)
    assert objects[symbols.sequence].tolist() == given.episode.truth["sequence"][0].tolist()


def test_laws_alone_are_found_with_their_number():
    motion = synthetic(ORDER * 6)
    goals = find_laws([motion.angles], [motion.velocities]).goals()
    assert len(goals) == len(GOALS)
    assert degrees_apart(goals, GOALS).min(axis=0).max() < 2


@pytest.mark.parametrize("size", [(64, 64), (96, 160)])
def test_the_rig_agrees_with_the_ray_caster_and_the_simulated_arm(size):
    env, rig = gym.make(ID, split="shifted"), Rig.of_inspect()
    observation, _ = env.reset(seed=3)
    core = env.unwrapped
    ids, truth = core.picture("observation", size)["segmentation"], core.truth()
    centres = [center_of_mass(ids == core.geom_names.index(name)) for name in NAMES]
    np.testing.assert_allclose(rig.pixels(truth["places"], size), centres, atol=0.6)
    np.testing.assert_allclose(rig.on_table(np.array(centres), size), truth["places"], atol=0.012)
    start = observation[:7] * [1, 1, 0, 1, 0, 0, 1]
    start[5] = start[1] - start[3]
    core.simulation.arm.place_joints(np.array([0]), start)
    core.simulation.physics.fill_trace(np.array([0]))
    lens = core.simulation.arm.tool_position
    np.testing.assert_allclose(rig.tool_position(start[None]), lens, atol=1e-6)


def test_goals_are_found_where_they_were_moved_and_not_where_they_are_missing(routine):
    envs = gym.make_vec(ID, 30, split="shifted", obs_mode="pixels")
    pixels, confidence = routine.grounding.find(envs.reset(seed=0)[0]["image"])
    places = envs.truth()["places"][:, [NAMES.index(name) for name in routine.goals]]
    found = routine.rig.on_table(pixels.reshape(-1, 2), (64, 64))
    assert np.linalg.norm(found - places.reshape(-1, 2), axis=1).max() < 0.02
    assert confidence.min() > 0.4

    image = envs.reset(seed=0)[0]["image"][:1]
    row, column = pixels[0, 0].round().astype(int)
    image[0, row - 4 : row + 5, column - 4 : column + 5] = image[0, -1, 32]
    assert routine.grounding.find(image)[1][0, 0] < 0.3


def test_it_carries_its_program_to_moved_objects(routine, given):
    true = given.episode.truth["sequence"][0]
    assert routine.program.expand() == [NAMES[each] for each in true]
    scores = success(routine, PROGRAM)
    assert scores["safe_success"].all()
    assert not scores["edit_distance"].any()


@pytest.mark.parametrize(("confidence", "follows"), [(0.5, False), (0.8, True)])
def test_only_a_sure_sighting_replaces_an_earlier_one(routine, monkeypatch, confidence, follows):
    mine = routine.edited('execute("red")\nexecute("blue")')
    observation = gym.make(ID, obs_mode="pixels").reset(seed=0)[0]
    mine.predict(observation, episode_start=True)
    [before], count = mine.estimate()["goals"], len(mine.goals)
    elsewhere = np.full((1, count, 2), 45.0), np.full((1, count), confidence)
    monkeypatch.setattr(mine.grounding, "find", lambda _: elsewhere)
    mine.predict(observation | {"proprioception": before[list(mine.goals).index("red")]})
    assert mine.estimate()["aim"].tolist() == ["blue"]
    assert np.array_equal(mine.estimate()["goals"][0], before) != follows


def test_a_user_adds_a_goal_edits_saves_and_runs(routine, tmp_path):
    env = gym.make(ID, split="shifted", obs_mode="pixels")
    image = env.reset(seed=5)[0]["image"]
    [pixel] = routine.rig.pixels(env.unwrapped.truth()["places"][5:], image.shape)
    row, column = pixel.round().astype(int)
    more = routine.with_goal("orange", image[row - 4 : row + 5, column - 4 : column + 5])
    more.edited('for goal in ["Orange", "blue"] * 2:\n  execute(goal)').save(tmp_path / "mine.npz")
    loaded = Routine.load(tmp_path / "mine.npz")
    assert success(loaded, ["orange", "blue"] * 2)["safe_success"].all()
    assert not success(loaded, ["blue", "orange"] * 2, episodes=1)["success"].any()
    # Without its goal in sight it waits, and goes to nothing else.
    observation = gym.make(ID, obs_mode="pixels").reset(seed=0)[0]
    assert not loaded.predict(observation, episode_start=True)[0].any()
    with pytest.raises(ValueError, match="line 1: unknown goal 'orange'"):
        routine.edited('execute("orange")')


def test_a_video_highlights_the_line_that_runs(routine):
    task = TASK.for_run(["red", "blue"])
    short = Programmed(problem_for(TASK, 0))
    short.routine = routine.edited('execute("red")\n\nexecute("blue")')
    timesteps = rollout(short, task.env_id, [0], render_mode="rgb_array", **task.env_options)
    pictures = list(frames(short, task, timesteps, "mine", lambda _: None))
    lit = [np.flatnonzero((p[:100, 14] == (240, 185, 70)).all(axis=1)) for p in pictures[1::8]]
    assert lit[-1].mean() - lit[0].mean() == pytest.approx(2 * 16)


def test_bad_input_is_named(given, routine):
    images, angles, velocities = given.images, given.motion.angles, given.motion.velocities
    gap = np.where(np.arange(len(angles))[:, None] == 4, np.nan, angles)
    for message, attempt in {
        "leave out a last pose": lambda: learn_routine(images, angles, velocities[1:]),
        "not finite at step 4": lambda: learn_routine(images, gap, velocities),
        "never moves": lambda: learn_routine(images, 0 * angles, velocities),
        "images for": lambda: learn_routine(images[1:], angles, velocities),
        "must be uint8": lambda: learn_routine(images / 255, angles, velocities),
        "7 joints": lambda: learn_routine(images, angles[:, :6], velocities[:, :6]),
        "choose from change-points": lambda: learn_routine(images, angles, velocities, method="x"),
        "already a goal": lambda: routine.with_goal("RED", images[0, :9, :9]),
        "7 to 32 pixels": lambda: Grounding.learn([images[0]], images[:2]),
        "is no .row, column.": lambda: crop_around(images[0], (70, 3)),
        'obs_mode="pixels"': lambda: routine.predict(np.zeros(29)),
    }.items():
        with pytest.raises(ValueError, match=message):
            attempt()
