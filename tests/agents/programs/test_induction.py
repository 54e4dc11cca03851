from functools import cache

import numpy as np
import pytest

from guiderail.agents.programs import Program, ProgramError, induce
from guiderail.agents.programs.induction import shortest
from guiderail.envs.inspection.routines import TALK, Loop, Palindrome, expand, numbered, size

TALKS = [2, 1, 4, 0, 3, 0, 4, 1, 2, 3] * 6 + [2, 1, 4, 0, 3]


def run_by_python(source):
    done = []
    exec(source, {"execute": done.append})
    return done


@cache
def least(symbols):
    """The definition, written out."""
    n = len(symbols)
    sizes = [n, *(least(symbols[:k]) + least(symbols[k:]) for k in range(1, n))]
    sizes += [1 + least(symbols[:k]) for k in range(1, n) if symbols[:k] * (n // k) == symbols]
    return min([*sizes, 2 + n // 2] if n % 2 and symbols == symbols[::-1] else sizes)


def test_the_talks_sequence_is_a_loop_round_a_palindrome():
    assert shortest(TALKS) == TALK
    assert shortest(TALKS)[0] == Loop(6, (Palindrome((2, 1, 4, 0, 3)), 3))
    assert run_by_python(str(induce(TALKS))) == TALKS


@pytest.mark.parametrize("places", [(7, 33), (22, 27), (14, 58), (29, 30)])
def test_two_wrong_symbols_are_mended(places):
    wrong = [(goal + 2 * (k in places)) % 5 for k, goal in enumerate(TALKS)]
    assert shortest(wrong) == TALK
    assert expand(shortest(wrong, edit_cost=np.inf)) == wrong


def test_a_missing_and_an_extra_symbol_are_mended():
    assert shortest([*TALKS[:17], *TALKS[18:44], 1, *TALKS[44:]]) == TALK


def test_any_two_wrong_symbols_leave_a_loop_round_a_palindrome():
    generator = np.random.default_rng(1)
    for _ in range(20):
        wrong = np.array(TALKS)
        wrong[generator.choice(65, 2, replace=False)] += generator.integers(1, 5, 2)
        loops = [each for each in shortest(wrong % 5) if isinstance(each, Loop)]
        assert any(isinstance(each, Palindrome) for loop in loops for each in loop.body)


def test_no_exact_program_is_shorter_and_python_agrees_on_what_it_does():
    generator = np.random.default_rng(0)
    for _ in range(200):
        symbols = generator.integers(
            0, generator.integers(2, 4), generator.integers(1, 16)
        ).tolist()
        block = shortest(symbols, edit_cost=np.inf)
        assert size(block) == least(tuple(symbols))
        assert run_by_python(str(Program.of(block))) == Program.of(block).expand() == symbols


def test_generated_programs_come_back_exact_and_no_longer():
    trues = [numbered(number) for number in range(200, 250)]
    found = [(shortest(expand(true)), true) for true in trues]
    assert sum(expand(a) == expand(b) and size(a) <= size(b) for a, b in found) >= 48


def test_names_stay_text():
    names = ['"); import os #', "größe\n", "a\\b"]
    assert run_by_python(str(induce(names * 3))) == induce(names * 3).expand() == names * 3


@pytest.mark.parametrize(
    ("sequence", "message"), [([], "1 to 400"), ([0] * 401, "1 to 400"), ([0.5], "whole number")]
)
def test_a_bad_sequence_is_refused(sequence, message):
    with pytest.raises(ValueError, match=message):
        induce(sequence)


EDITED = """\
'''My own round.'''
route = ("a", "b", "c")  # the left side
for lap in range(2):
    for goal in reversed(route):
        execute(goal)
    pass
for goal in [route[-1], "a"] * 2 + ["b"]:
    execute(goal)
"""


def test_an_edited_program_does_what_python_would_and_knows_its_lines():
    program = Program(EDITED)
    assert program.expand() == run_by_python(EDITED)
    assert [step.line for step in program.steps] == [5] * 6 + [8] * 5


def test_it_says_what_comes_next():
    program = induce(TALKS)
    assert [program.after(TALKS[:k]) for k in (0, 4, 64, 65)] == [2, 3, 3, None]
    with pytest.raises(ValueError, match="at visit 1 the program has 1, not 4"):
        program.after([2, 4])
    with pytest.raises(ValueError, match="has ended"):
        program.after([*TALKS, 0])


def test_a_file_as_an_editor_saves_it_reads_the_same(tmp_path):
    Program(EDITED).save(tmp_path / "clean.py")
    messy = "\ufeff" + EDITED.replace("    ", "\t").replace('"b"', "'B'").replace("\n", " \r\n\r\n")
    (tmp_path / "messy.py").write_bytes(messy.encode())
    clean, other = (Program.load(tmp_path / name, "abc") for name in ("clean.py", "messy.py"))
    assert clean.source == EDITED
    assert other.expand() == clean.expand()


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('execute("teal")', 2, "unknown goal 'teal'; choose from 'red', 'blue'"),
        ('r = ["red",\n"teal"]\nfor g in r:\n execute(g)', 3, "unknown goal"),
        ("execute(red)", 2, "goes in quotes"),
        ('execute(["red"])', 2, "one goal"),
        ('while True:\n execute("red")', 2, "while True"),
        ("for _ in range(2):\n import os", 3, "import os"),
        ("for _ in range(0):\n import os", 2, "never runs"),
        ('execute(open("sprung", "w"))', 2, "open"),
        ('open("sprung", "w")', 2, "open"),
        ('execute("red"', 2, "never closed"),
        ("execute = 3", 2, "taken"),
        ('for _ in range(10000000000):\n execute("red")', 2, "too long"),
        ("for _ in range(9999):\n for _ in range(9999):\n  pass", 3, "too long"),
        ('execute(["red"][1])', 2, "1 entries"),
    ],
)
def test_a_mistake_names_its_line_and_nothing_is_run(text, line, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "program.py").write_text(f'execute("blue")\n{text}\n')
    with pytest.raises(ProgramError, match=message) as caught:
        Program.load("program.py", ["red", "blue"])
    assert str(caught.value).startswith(f"line {line}: ")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [("# later", "never calls"), ("#" * 100_001, "100,000"), ("a = []" + "+[]" * 9000, "deeply")],
    ids=["empty", "long", "deep"],
)
def test_an_empty_or_absurd_text_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        Program(text)


def test_only_symbols_in_doubt_are_mended():
    slipped = [(goal + 2 * (k in (12, 40))) % 5 for k, goal in enumerate(TALKS)]
    assert expand(shortest(slipped, doubtful=False)) == slipped
    mended = expand(shortest(slipped, doubtful=np.arange(65) == 12))
    assert np.flatnonzero(np.not_equal(mended, TALKS)).tolist() == [40]
    missing = [*TALKS[:17], *TALKS[18:]]
    assert shortest(missing, doubtful=np.arange(64) == 16) == TALK
    assert expand(shortest(missing, doubtful=np.arange(64) == 30)) == missing
    with pytest.raises(ValueError, match="or 65 of those"):
        shortest(TALKS, doubtful=[3, 4])
