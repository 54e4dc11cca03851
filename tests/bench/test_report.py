import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from guiderail.agents import agent_class
from guiderail.bench.reporting import report
from guiderail.bench.reporting.leaderboard import boards
from guiderail.bench.running.jobs import Finished, Job
from guiderail.bench.running.results import read_result, read_results

LEADERBOARDS = Path(__file__).parents[2] / "leaderboards"


def ranked(*results):
    return boards({Path(f"{i}.json"): result for i, result in enumerate(results)})


def printed(tables):
    console = Console(width=120)
    with console.capture() as capture:
        console.print(report.terminal(tables))
    return capture.get()


def test_rows_rank_by_safe_success_with_true_state_apart(make_result):
    [board] = ranked(
        make_result("poor", safe=[False, False]),
        make_result("oracle", safe=[True, True], uses=["true state"]),
        make_result("fair", seed=0, safe=[True, False]),
        make_result("fair", seed=1, safe=[True, True]),
    )
    assert [row.agent for row in board.rows] == ["fair", "poor", "oracle"]
    assert board.rows[0].score("standard", "safe_success").mean == 0.75
    assert "oracle †" in printed([board])


def test_other_budgets_and_versions_get_boards_of_their_own(make_result):
    others = [{"quick": True}, {"env_id": "guiderail/Wipe-v1"}, {"budget": {"steps": 1}}]
    assert len(ranked(make_result(), *(make_result(**changes) for changes in others))) == 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [({}, "the same run"), ({"seed": 1, "settings": {"x": 1}}, "different settings")],
)
def test_runs_that_cannot_share_a_row_are_named(make_result, changes, message):
    with pytest.raises(ValueError, match=f"0.json and 1.json .*{message}"):
        ranked(make_result(), make_result(**changes))


@pytest.mark.parametrize("name", ["[bold]x[/bold]", "a|b <i>c</i> *d*", "[e](f) ![g](h) &amp;"])
def test_an_agents_name_stays_text(make_result, name):
    tables = ranked(make_result(name))
    assert name in printed(tables)
    tokens = MarkdownIt().enable("table").parse(report.markdown(tables))
    cells = [[(c.type, c.content) for c in token.children] for token in tokens if token.children]
    assert [("text", name)] in cells


def test_a_result_survives_the_disk_and_an_editor(make_result, tmp_path):
    result, path = make_result(explanation="tilt 20°"), tmp_path / "wipe/a/seed-0.json"
    Job("wipe", "a", 0, tmp_path).store(Finished(result, b""))
    assert read_result(path) == result
    assert json.loads(path.read_bytes())["splits"]["standard"]["return"] == [1.0, 0.0]
    edited = json.dumps(json.loads(path.read_bytes()), indent=2, ensure_ascii=False)
    path.write_text(edited, encoding="utf-8-sig", newline="\r\n")
    assert read_results([tmp_path, tmp_path]) == {path: result}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text[:100],
        lambda text: "[]",
        lambda text: text.replace('"format":1', '"format":2'),
        lambda text: text.replace('"return":[1.0,0.0]', '"return":[1.0]'),
        lambda text: text.replace('"return":[1.0,0.0]', '"return":[1.0,NaN]'),
        lambda text: text.replace("shifted", "other"),
    ],
)
def test_a_spoiled_result_is_named(make_result, tmp_path, spoil):
    path = tmp_path / "seed-0.json"
    path.write_text(spoil(make_result().model_dump_json()))
    with pytest.raises(ValueError, match=r"seed-0\.json is not a result"):
        read_results([tmp_path])


def test_seeds_of_different_code_share_no_row(make_result):
    with pytest.raises(ValueError, match=r"0.json and 1.json were made by different code"):
        ranked(*(make_result(seed=i, versions={"agent": f"{i}"}) for i in range(2)))


def test_a_row_says_if_its_seeds_ran_on_different_guiderails(make_result):
    for digests, said in (("aa", False), ("ab", True)):
        runs = (make_result(seed=i, versions={"source": each}) for i, each in enumerate(digests))
        assert ("The seeds of a ran on" in printed(ranked(*runs))) == said


def test_two_revisions_of_a_task_share_no_board(make_result):
    assert len(ranked(make_result(seed=0), make_result(seed=1, revision=2))) == 2


def test_a_narrow_terminal_crops_no_figure(make_result):
    def digits(width):
        console = Console(width=width)
        with console.capture() as capture:
            console.print(report.terminal(ranked(make_result("an-agent-with-a-long-name"))))
        return sorted(filter(str.isdigit, capture.get()))

    assert digits(50) == digits(200)


def test_the_committed_page_is_the_report_of_the_committed_results():
    page = report.markdown(boards(read_results([LEADERBOARDS / "results"])))
    assert page == (LEADERBOARDS / "README.md").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "agent"), sorted(row.parts[-2:] for row in LEADERBOARDS.glob("results/*/*"))
)
def test_the_committed_rows_come_from_todays_code(task, agent, tmp_path):
    seeds = len(list(LEADERBOARDS.glob(f"results/{task}/{agent}/seed-*.json")))
    committed = [Job(task, agent, seed, LEADERBOARDS / "results") for seed in range(seeds)]
    assert all(job.is_done() for job in committed)
    slow = agent in ("calibrator", "stir-to-pour", "pour-to-pour")  # tests/agents/liquids has them
    if not agent_class(agent, task).learns() and agent != "random" and not slow:
        again = Job(task, agent, 0, tmp_path, quick=True).compute().result
        stored = read_result(committed[0].path)
        for split, lists in again.splits.items():
            first = stored.splits[split]["return"][: len(lists["return"])]
            assert lists["return"] == pytest.approx(first, abs=0.05)


def test_a_board_shows_tuning_and_training_cost_and_names_a_baseline_that_had_less(make_result):
    def tuned(agent, seconds, **more):
        tuning = {
            "task": "wipe-curved" if agent == "sac" else "wipe",
            "trials": 7,
            "seconds": seconds,
        }
        return make_result(agent, tuning=tuning, **more)

    costly = {"training_cost": 1234.0, "cost_curve": [(5, 2.0)], "uses": ["teacher"]}
    runs = [tuned("null-space", 120), tuned("ppo", 119), tuned("sac", 600), tuned("zero", 0)]
    runs.append(tuned("teacher-student", 120, **costly))
    page = report.markdown(boards({Path(f"{k}.json"): run for k, run in enumerate(runs)}))
    assert "less tuning than our method: ppo." in page
    assert "| teacher-student ‡ | 1,234 | 7 in 2.0 min |" in page
    assert "| sac | – | 7 in 10.0 min, on wipe-curved |" in page


def test_seeds_from_before_a_setting_was_added_share_a_row_with_later_ones(make_result):
    old = make_result(settings={"rate": 1})
    new = make_result(seed=1, settings={"rate": 1, "clock": False}, versions={"source": "abc"})
    [board] = boards({Path("0.json"): old, Path("1.json"): new})
    assert len(board.rows[0].runs) == 2
