"""A digest of a user's code follows all of it, and nothing else."""

import sys

import pytest

from guiderail import sources

FILES = {
    "lab/__init__.py": "",
    "lab/agent.py": "import numpy\nfrom . import near\nfrom .deep.far import X\nimport beside\n",
    "lab/near.py": "def later():\n    import lazy\n",
    "lab/deep/far.py": "import importlib\nX = importlib.import_module('named')\n",
    "beside.py": "import lab.agent\n",
    "lazy.py": "",
    "named.py": "",
}
UNUSED = ["lab/plots.py", "notes.py"]


@pytest.mark.parametrize("edited", [*FILES, *UNUSED])
def test_it_changes_with_each_file_that_is_imported(edited, tmp_path, monkeypatch):
    def digest():
        try:
            return sources.digest_of("lab.agent")
        finally:
            sources.unpin()
            sys.modules.pop("lab.deep", None)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "lab/deep").mkdir(parents=True)
    for name, text in (FILES | dict.fromkeys(UNUSED, "")).items():
        (tmp_path / name).write_text(text)
    before, text = digest(), FILES.get(edited, "")
    (tmp_path / edited).write_bytes(text.replace("\n", "\r\n").encode())
    assert digest() == before
    (tmp_path / edited).write_text(text + "GAIN = 2\n")
    assert (digest() != before) == (edited in FILES)
