"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import guiderail
from guiderail.tasks import TASKS

pytestmark = pytest.mark.slow


ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
EXAMPLES = {
    str(page.relative_to(ROOT)): "\n".join(blocks)
    for page in PAGES
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_a_pages_examples_run_in_order(page, python, tmp_path):
    finished = python(
        "-c", EXAMPLES[page] + "\nprint('finished')", MINARI_DATASETS_PATH=str(tmp_path)
    )
    assert finished.endswith("finished\n")


def anchors(page):
    """As GitHub names a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for name, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        assert not heading or heading in anchors(target)


@pytest.mark.parametrize("name", TASKS)
def test_the_protocol_has_each_budget_and_option_as_it_is(name):
    task = TASKS[name].for_run("n")
    [row] = re.findall(rf"^\|[^|]*`{name}`.*", (ROOT / "docs/protocol.md").read_text("utf-8"), re.M)
    *counts, options = (cell.strip(" `") for cell in row.split("|")[2:-1])
    wanted = task.budget.steps, task.budget.demonstrations, task.episodes
    assert counts == [f"{count:,}" for count in wanted]
    assert eval(f"dict({options})", {"n": "n"}) == task.env_options


@pytest.mark.parametrize("task", TASKS)
def test_the_manual_has_each_specification_as_it_is(task):
    listing = guiderail.specification(TASKS[task].env_id).listing()
    assert f"```text\n{listing}\n```" in (ROOT / "docs/specifications.md").read_text("utf-8")
