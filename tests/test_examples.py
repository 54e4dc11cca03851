from ast import literal_eval
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


EXAMPLES = Path(__file__).parents[1] / "examples"


def scores(printed):
    return literal_eval(printed.splitlines()[-1])


@pytest.mark.parametrize("script", ["sb3_ppo.py", "cleanrl_loop.py"])
def test_a_training_script_soon_beats_doing_nothing(python, script):
    # Doing nothing returns about −1,200.
    assert scores(python(EXAMPLES / script, 100_000, OMP_NUM_THREADS="1"))["return"] > -900


def test_the_dataset_is_enough_to_imitate_the_expert(python, tmp_path):
    place = {"MINARI_DATASETS_PATH": str(tmp_path)}
    python("-m", "guiderail", "demos", "pendulum", **place)
    assert scores(python(EXAMPLES / "from_minari.py", **place))["success"] >= 0.9


def test_the_new_environment_is_solved_safely(python):
    assert scores(python(EXAMPLES / "my_environment.py"))["safe_success"] == 1


def test_the_panda_with_a_new_tool_conforms_and_presses_safely(python):
    printed = python(EXAMPLES / "my_tool.py")
    assert set(literal_eval(printed.splitlines()[0]).values()) == {"passed"}
    assert scores(printed)["safe_success"] == 1
