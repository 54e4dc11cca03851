import pytest

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.bench.running.run import fit
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.suitcase.task import HARD, TASK


def safe_success(agent, task, **options):
    seeds = episode_seeds(7, Stream.VALIDATION, 12)
    return score(agent, task, seeds, threads=1, **options)["safe_success"].mean()


def test_a_reloaded_replay_opens_the_basic_case(tmp_path):
    kind, problem = agent_class("blind", TASK), problem_for(TASK, 7)
    agent = kind(problem)
    fit(agent, TASK)
    agent.save(tmp_path / "blind.npz")
    assert safe_success(kind.load(tmp_path / "blind.npz", problem), TASK) == 1


@pytest.mark.slow
def test_leaning_one_way_opens_one_hidden_hinge_of_three():
    agent = agent_class("blind", HARD)(problem_for(HARD, 7))
    by_side = [safe_success(agent, HARD, parameters={"side": [side]}) for side in range(3)]
    assert by_side == [0, 0, 1]
