import os
from pathlib import Path

import pytest

import guiderail

pytestmark = pytest.mark.slow


CALLER = """
from callee import answer
from guiderail.kernels import compiler

@compiler()
def ask():
    return answer()

print(ask(), sum(ask.stats.cache_hits.values()))
"""


def test_a_cached_kernel_is_compiled_again_when_one_that_it_calls_changes(python, tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    printed = []
    for answer in (1, 1, 22):
        callee = f"import numba\n@numba.njit\ndef answer():\n    return {answer}\n"
        (tmp_path / "callee.py").write_text(callee)
        printed.append(python("caller.py").strip())
    assert printed == ["1 0", "1 1", "22 0"]


LIMITED = """
from elsewhere.limits import LIMIT
from guiderail.kernels import compiled

@compiled
def margin(value):
    return LIMIT - value

print(margin(1))
"""


def test_a_cached_kernel_follows_a_constant_from_another_folder(python, tmp_path):
    (tmp_path / "limited.py").write_text(LIMITED)
    (tmp_path / "elsewhere").mkdir()
    for limit in (5, 30):
        (tmp_path / "elsewhere/limits.py").write_text(f"LIMIT = {limit}")
        assert python("limited.py") == f"{limit - 1}\n"


def test_no_kernel_is_cached_in_another_way():
    sources = Path(guiderail.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "cache=True" in path.read_text("utf-8")] == [
        "kernels.py"
    ]


STEPPING = """
import gymnasium as gym, guiderail
from guiderail.agents.safety import Shield

for env in (gym.make("guiderail/Wipe-v0"), Shield(gym.make("guiderail/Pendulum-v0"))):
    env.reset(seed=0)
    print(round(env.step(0.5 + 0 * env.action_space.sample())[1], 9))
"""


def test_it_runs_with_no_compiler_and_with_nowhere_to_cache(python):
    # Numba is left one place to look, which cannot be made: root could write anywhere else.
    nowhere = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": f"{os.devnull}/cache",
    }
    usual = python("-c", STEPPING)
    assert python("-c", STEPPING, NUMBA_DISABLE_JIT="1") == usual
    assert python("-c", STEPPING, **nowhere) == usual
