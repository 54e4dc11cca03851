import ast
from collections import Counter
from pathlib import Path

import guiderail

# Each is public in two libraries, or in one and as an environment, since release 0.1.0.
RELEASED_TWICE = {"Plan", "Pour", "ProgramError", "Rig"}


def test_one_class_name_means_one_thing():
    trees = (ast.parse(p.read_bytes()) for p in Path(guiderail.__file__).parent.rglob("*.py"))
    names = Counter(n.name for tree in trees for n in tree.body if isinstance(n, ast.ClassDef))
    assert {name for name, count in names.items() if count > 1} == RELEASED_TWICE
