"""What `guiderail explain` draws is what happened, as a replay in the environment shows."""

import json
import re

import gymnasium as gym
import numpy as np
import pytest
from pytest import approx

import guiderail
from guiderail.envs import pendulum
from guiderail.envs.arranging.words import COLOURS
from guiderail.envs.blocks import CollectWood
from guiderail.envs.cartpole import SYMBOLS
from guiderail.envs.cut.environment import STATIONS
from guiderail.tasks import TASKS
from guiderail.tasks.core.seeds import Stream, episode_seeds

pytestmark = pytest.mark.slow


def first_episode(task, actions=None, seed=0, **options):
    """Observations, truth and signals by name, from the reset on. By default, the expert acts."""
    task = TASKS[task].for_run(seed)
    with gym.make(task.env_id, **task.env_options | options) as env:
        seen, _ = env.reset(seed=episode_seeds(seed, Stream.EVALUATION, 1)[0])
        core, expert, states, ended = env.unwrapped, guiderail.expert(env), [], [False]
        while True:
            states.append({"seen": seen} | core.signals() | core.truth())
            if any(ended):
                return {name: np.array([state[name] for state in states]) for name in states[0]}
            action = expert.predict(seen)[0] if actions is None else actions[len(states) - 1]
            seen, _, *ended, _ = env.step(action)


@pytest.fixture
def explain(cli, saved, tmp_path):
    """Fits an agent, and gives what `explain` prints and draws, and the actions of its result."""

    def run(task, agent, seed=0):
        cli(f"bench {task} --agent {agent} --quick --seeds {seed + 1}")
        printed = cli(f"explain {task} --agent {agent} --seed {seed}")
        path = tmp_path / f"runs/{task}/{agent}/seed-{seed}.json"
        actions = np.array(json.loads(path.read_bytes())["episode"]["actions"])
        return printed, saved(path.with_suffix(".png")), actions

    return run


def printed_symbols(printed):
    """By step, (2, symbols): those read, and the true ones."""
    rows = re.findall(r"^ +(\d+) +(\S+ / .*)$", printed, re.MULTILINE)
    assert len(rows) > 1
    return {
        int(step): np.array(cells.replace("/", "").split(), float).reshape(-1, 2).T
        for step, cells in rows
    }


def torques(gains, angles, speeds):
    return (-gains[..., 0] * angles - gains[..., 1] * speeds).clip(-2, 2)


def test_the_phase_plane_shows_the_true_laws_and_the_printed_ones(explain):
    printed, plot, actions = explain("pendulum", "sdn")
    assert all(word in printed for word in ("Transitions", "mode_accuracy", "law_error"))
    angles, speeds, modes = plot["The expert's modes"].field()
    assert np.mean(modes == pendulum.HybridController().mode_at(angles, speeds)) > 0.999
    *state, drawn = plot["Torque of the expert"].field()
    assert drawn == approx(torques(pendulum.GAINS[modes], *state), abs=1e-4)

    values = re.sub(r" \(\S+ to \S+\)", "", printed)  # without their intervals
    gains = np.array(re.findall(r"Kp, torque +(\S+) +(\S+)", values), float)
    own, (*state, drawn) = plot["The modes of sdn"], plot["Torque of sdn"].field()
    assert drawn == approx(torques(gains[own.image()], *state), abs=0.05)
    cosine, sine, speed = first_episode("pendulum", actions)["seen"][:10].T
    for state in zip(np.arctan2(sine, cosine), speed, strict=True):
        assert np.linalg.norm(own.line().T - state, axis=1).min() < 1e-3


def test_a_mixture_has_modes_of_its_own_but_no_gains(cli, saved, tmp_path):
    cli("bench pendulum --agent mdn --quick")
    printed = cli("explain pendulum --agent mdn --plot modes.svg")
    assert "mode_accuracy" in printed
    assert "law_error" not in printed
    assert "<svg" in (tmp_path / "modes.svg").read_text(encoding="utf-8")
    plot = saved("modes.svg")
    assert (plot["The modes of mdn"].image() != plot["The expert's modes"].image()).any()


@pytest.mark.parametrize("agent", ["sdn", "mdn"])
def test_the_suitcases_plot_shows_the_modes_the_commands_and_the_lid(explain, agent):
    printed, plot, actions = explain("suitcase", agent)
    assert "mode_accuracy" in printed
    assert all((word in printed) == (agent == "sdn") for word in ("Kp", "law_error"))
    episode, (bands, joints, lid) = first_episode("suitcase", actions), plot.panels
    true, believed = bands.axes.collections[0].get_array()
    assert true.tolist() == episode["mode"][:-1].tolist()
    if agent == "sdn":
        assert believed[0] != believed[-1]  # it reaches, and then it lifts
    for joint, commands in enumerate(actions.T, start=1):
        assert joints.line(f"joint {joint}")[1] == approx(1.5 * commands, abs=1e-4)
    times, degrees = lid.line()
    assert times == approx(0.05 * np.arange(1, len(actions) + 1))
    assert degrees == approx(np.degrees(episode["lid_angle"][1:]), abs=0.1)


def test_the_cart_poles_plot_shows_the_true_symbols_and_the_printed_readings(explain):
    printed, plot, actions = explain("cartpole", "perceptor")
    assert all(word in printed for word in ("read / true", *SYMBOLS, "guided_"))
    standard, shifted = plot.panels[::2], plot.panels[1::2]
    read, true = (
        np.transpose([panel.line(label)[1] for panel in standard])
        for label in ("read by perceptor", "true")
    )
    assert true == approx(first_episode("cartpole", actions)["symbols"][:-1], abs=1e-4)
    for step, symbols in printed_symbols(printed).items():
        assert np.array([read[step], true[step]]) == approx(symbols, abs=0.006)
    (times, positions), (_, velocities) = (panel.line("true") for panel in shifted[:2])
    assert np.diff(positions) / np.diff(times) == approx(velocities[1:], abs=0.1)
    assert positions[0] != true[0, 0]


def test_each_frame_is_captioned_with_its_symbols_and_a_misreading_is_red(explain):
    printed, plot, actions = explain("collect-wood", "perceptor")
    assert all(word in printed for word in (*CollectWood.SYMBOLS, "guided_"))
    episode, readings = first_episode("collect-wood", actions), printed_symbols(printed)
    assert len(plot.panels) == min(12, len(actions))
    for step, panel in enumerate(plot.panels):
        caption = panel.axes.xaxis.label
        true, read = np.array(re.findall(r"\d+", caption.get_text()), int).reshape(2, -1).tolist()
        assert np.array_equal(panel.image(), episode["seen"][step])
        assert true == episode["symbols"][step].tolist()
        assert (caption.get_color() == "red") == (read != true)
        if step in readings:
            assert read == readings[step][0].tolist()


@pytest.mark.usefixtures("small_worlds")
def test_the_stirs_plot_shows_the_stick_and_the_mixing(cli, saved):
    printed = cli("explain stir --agent expert --plot stir.png")
    assert all(words in printed for words in ("The truth", "succeeded"))
    plot, episode = saved("stir.png"), first_episode("stir")
    times, degrees = plot["The stick"].line("recorded")
    assert times == approx(0.05 * np.arange(len(episode["seen"])))
    assert degrees == approx(np.degrees(episode["seen"][:, 4]), abs=0.01)
    assert plot["The colours"].line()[1] == approx(episode["mixing"], abs=1e-4)


def test_the_inspections_plot_shows_the_runs_own_program_and_its_route(explain):
    printed, plot, actions = explain("inspect", "program", seed=1)
    assert all(word in printed for word in ("13 visits", "execute(", "edit_distance: 0.000"))
    episode = first_episode("inspect", actions, seed=1, obs_mode="state")
    for label in ("the true program", "made", "its program"):
        assert plot["The order"].line(label)[1].tolist() == episode["sequence"][0].tolist()

    above, places = plot["From above"], episode["places"][0][:, ::-1]  # y runs across the page
    assert np.array([circle.center for circle in above.axes.patches]) == approx(places)
    for label in ("the tool", "its goals"):
        for place in places[episode["sequence"][0]]:
            assert np.linalg.norm(above.line(label).T - place, axis=1).min() < 0.04  # a visit


def test_the_cuts_plot_shows_the_boundary_the_blade_and_what_it_felt(explain):
    printed, plot, actions = explain("cut", "edge-follower")
    assert all(word in printed for word in ("N in peel", "boundary_error_mm", "medium_acc"))
    episode, (wedge, medium, belief) = first_episode("cut", actions), plot.panels
    pulp, peel, dots = wedge.axes.collections
    for along, depth in zip(1000 * STATIONS, 1000 * episode["boundary"][0], strict=True):
        assert pulp.get_paths()[0].contains_point((along, depth - 0.1))
        assert peel.get_paths()[0].contains_point((along, depth + 0.1))
    assert wedge.line(-1) == approx(1000 * episode["seen"][:-1, -3:-1].T, abs=0.01)

    in_peel, (_, believed) = episode["in_peel"][:-1] == 1, belief.line()
    assert np.array_equal(medium.line()[1] > 0, in_peel)
    assert believed[in_peel].mean() > believed[~in_peel].mean() + 0.3
    assert np.array_equal(dots.get_array(), believed)


def test_the_arrangements_plot_shows_the_relations_of_the_objects_that_it_names(explain):
    printed, plot, actions = explain("arrange", "relational")
    assert all(
        word in printed for word in ("Plan: ", "put blue on red, then green", "relation_accuracy")
    )
    episode = first_episode("arrange", actions, obs_mode="state")
    colours = [COLOURS[number] for number in episode["concepts"][0, :, 0]]
    for subject, target in (("blue", "red"), ("green", "blue")):
        true = episode["relations"][:-1, colours.index(subject), colours.index(target)].T
        assert np.array_equal(plot[f"{subject} to {target}, true"].image(), true)
        read = plot[f"{subject} to {target}, read by relational"].image()
        assert 0.5 < np.mean(read == true) < 1  # a quick run has learned little

    with gym.make("guiderail/Arrange-v0", **TASKS["arrange"].for_run(0).env_options) as env:
        seen, _ = env.reset(seed=episode_seeds(0, Stream.EVALUATION, 1)[0])
    assert np.array_equal(plot["step 0"].image(), seen["image"])
    assert not np.array_equal(plot[f"step {len(actions)}"].image(), seen["image"])
