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
