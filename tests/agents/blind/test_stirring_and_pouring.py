"""The scripts win the basic tasks. On the hard ones, each has the weakness that it is said to."""

import numpy as np
import pytest

from guiderail.agents import agent_class
from guiderail.agents.blind.stirring import summary
from guiderail.agents.core.problem import problem_for
from guiderail.envs.liquid import Liquid
from guiderail.tasks import TASKS
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.seeds import Stream, episode_seeds


def played(name, episodes, settings=None, **options):
    kind = agent_class("blind", name)
    own = kind.default_settings(name).model_copy(update=settings)
    agent = kind(problem_for(TASKS[name], 0), own)
    return agent, score(agent, name, episode_seeds(0, Stream.VALIDATION, episodes), **options)


def test_a_reading_is_the_radius_of_a_circle_wherever_its_centre():
    angles = np.linspace(0, 6 * np.pi, 45, endpoint=False)
    assert summary(0.2 * np.column_stack([np.cos(angles), np.sin(angles)]) + 7) == pytest.approx(
        0.2
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["stir", "pour"])
def test_it_wins_the_basic_task_and_estimates_nothing(name):
    agent, scores = played(name, 3)
    assert scores["safe_success"].all()
    assert agent.estimate() is None


@pytest.mark.slow
def test_one_speed_takes_a_thin_gel_for_a_thick_one():
    liquids = Liquid(viscosity=0.07, yield_stress=28), Liquid(viscosity=0.7, yield_stress=15)
    found = [played("stir-hard", 1, liquid=each)[0].estimate() for each in liquids]
    thin, thick = (each["effective_viscosity"] for each in found)
    assert 0.5 < thick / thin < 2


@pytest.mark.slow
def test_no_one_tilt_serves_an_oil_and_a_stiff_gel_but_a_stir_tells_them_apart():
    oil, gel = Liquid(viscosity=0.1, density=950), Liquid(viscosity=1, yield_stress=42)
    unstirred = {"regression": (), "stop": 1.55}
    flood = played("pour-hard", 1, unstirred, liquid=oil)[1]["spill"]
    assert not played("pour-hard", 1, unstirred, liquid=gel)[1]["success"].any()
    assert played("pour-hard", 1, liquid=gel)[1]["safe_success"].all()
    stirred = played("pour-hard", 1, liquid=oil)[1]
    assert stirred["success"].all()
    assert stirred["spill"] < flood / 2


@pytest.mark.slow
def test_the_arms_sag_also_doses_the_thick_liquids_of_the_basic_task():
    assert played("pour", 3, split="shifted")[1]["safe_success"].all()
