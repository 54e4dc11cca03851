"""What `guiderail reproduce` computes obeys its method, and its figures agree with its tables.

A quick run learns little, so these are the facts that hold however little it learns.
"""

import re
from itertools import pairwise, takewhile

import numpy as np
import pytest
from pytest import approx

from guiderail.envs.pendulum import HybridController

pytestmark = pytest.mark.slow


NUMBER = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?|inf")

# A test's group names its experiment. A group stays in one process, which runs that once.
null_space = pytest.mark.xdist_group("reproduce-null-space")
switching = pytest.mark.xdist_group("reproduce-switching")
perceptors = pytest.mark.xdist_group("reproduce-perceptors")
liquids = pytest.mark.xdist_group("reproduce-liquids")
programs = pytest.mark.xdist_group("reproduce-programs")
cutting = pytest.mark.xdist_group("reproduce-cutting")
relations = pytest.mark.xdist_group("reproduce-relations")
ablations = pytest.mark.xdist_group("reproduce-ablations")
robustness = pytest.mark.xdist_group("reproduce-robustness")
safety = pytest.mark.xdist_group("reproduce-safety")


class Table:
    """A printed table. A cell reads as its number, as an array of several, or as NaN."""

    def __init__(self, header, lines):
        starts = sorted({0, *(name.start() for name in re.finditer(r"(?<=  )\S", header))})
        self.header, *self.rows = (
            [line[start:stop].strip() for start, stop in pairwise([*starts, None])]
            for line in (header, *lines)
        )

    def text(self, *key):
        """By the first cells of its row, and then its column's name or number."""
        *first, column = key
        [row] = [row for row in self.rows if row[: len(first)] == first]
        return row[column if isinstance(column, int) else self.header.index(column)]

    def __getitem__(self, key):
        return numbers(self.text(*key))

    def column(self, name):
        return np.array([numbers(row[self.header.index(name)]) for row in self.rows])


def numbers(cell):
    found = [float(each.replace(",", "")) for each in NUMBER.findall(cell.replace("−", "-"))]
    return np.squeeze(found or np.nan)[()]


@pytest.fixture(scope="module")
def finished():
    return {}


@pytest.fixture
def experiment(request, finished, cli, saved, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")  # a table that is any wider loses the ends of its cells
    name = request.node.get_closest_marker("xdist_group").args[0].removeprefix("reproduce-")
    if name not in finished:
        lines = cli(f"reproduce {name} --quick").splitlines()
        rules = [k for k, line in enumerate(lines) if line.startswith("─")]
        tables = [Table(lines[k - 1], takewhile(str.strip, lines[k + 1 :])) for k in rules]
        finished[name] = tables, saved(f"runs/reproduce/{name}-quick.png")
    return finished[name]


@pytest.fixture
def tables(experiment):
    return experiment[0]


@pytest.fixture
def plot(experiment):
    return experiment[1]


@null_space
def test_rich_motion_gives_the_constraint_exactly_but_for_the_grids_spacing(tables):
    linear = tables[0]
    for method in ("descent", "eigen", "robust"):
        errors, degrees = linear.column(method).T
        assert errors.max() < 1e-9
        assert not degrees.any()
    for size in "23456":
        error, degrees = linear[size, "grid"]
        assert 1e-6 < error < 0.02
        assert 0 < degrees < 10
    assert linear.text("9", "grid") == "too large"


@null_space
def test_motion_in_a_plane_leaves_the_constraint_open_from_four_dimensions_on(tables):
    _, degrees = tables[1].column("eigen").T
    assert not degrees[:2].any()
    assert degrees[2:].mean() > 10


@null_space
@pytest.mark.parametrize("method", ["descent", "grid", "eigen", "robust"])
def test_the_null_space_curves_are_the_tables(tables, plot, method):
    for table, (error, angle, _) in zip(tables, (plot.panels[:3], plot.panels[3:]), strict=False):
        sizes, errors = error.line(method)
        printed = np.array([table[f"{size:.0f}", method] for size in sizes])
        assert len(sizes) == (5 if method == "grid" else 8)
        assert errors == approx(printed[:, 0], rel=0.51, abs=0)  # it prints one digit
        assert angle.line(method)[1] == approx(printed[:, 1], abs=0.051)
    for size, seconds in plot.panels[2].line(method).T:
        assert 1000 * seconds == approx(tables[2][f"{size:.0f}", method], abs=0.0051)


@switching
def test_the_switching_network_recovers_the_expert_who_scores_as_in_the_talk(tables):
    table = tables[0]
    (expert, _), (published, spread) = table["expert", "ours"], table["expert", "the talk"]
    assert expert == approx(published, abs=spread)
    assert table.column("gap") == approx(expert - table.column("ours")[:, 0], abs=0.002)
    assert table["sdn", "gain error"] < 0.01
    assert table["sdn", "accuracy"] > 0.6
    assert table["sdn", "gap"] < 1 < table["bc", "gap"]  # five epochs do not swing it up
    assert table.text("sdn, Gumbel", "the talk") == "−0.857 ± 0.621"


@switching
def test_the_switching_figure_shows_the_true_modes_and_the_tables_successes(tables, plot):
    angles, speeds, true = plot["The expert's modes"].field()
    assert np.mean(true == HybridController().mode_at(angles, speeds)) > 0.999
    sdn, mdn = (plot[f"Those of {agent}"].image() for agent in ("sdn", "mdn"))
    assert 1 > agreement(sdn, true) > max(0.7, agreement(mdn, true))
    assert len(tables[1].rows) == 6
    for task, agent, _ in tables[1].rows:
        drawn = plot[task.capitalize()].line(agent)[:, 0]
        assert drawn == approx([1, tables[1][task, agent, "1"]], abs=0.51)


def agreement(modes, true):
    """The share that is right, if each mode stands for the true one that it overlaps most."""
    return sum(np.bincount(true[modes == mode]).max() for mode in np.unique(modes)) / true.size


@perceptors
def test_a_perceptor_that_has_hardly_trained_is_far_from_the_expert(tables, plot):
    for table, task in zip(tables, ("cartpole", "go-to-pose", "collect-wood"), strict=True):
        _, [expert, _] = plot[task].line(-1)
        assert (expert == 500) if task == "cartpole" else (0 < expert < 10)
        assert (table.column("return") < 0.8 * expert).all()
        assert np.isnan(table["reinforce", "symbols"])
        assert abs(table["perceptor", "symbols"]) <= 1
    assert (tables[0].column("return") > 8).all()  # the pole cannot fall sooner
    assert tables[2]["perceptor", "practice"] > tables[2]["perceptor, from scratch", "practice"]


@perceptors
def test_training_curves_fit_in_the_budget(tables, plot):
    for agent, *_ in tables[0].rows:
        thousands, returns = plot["cartpole"].line(agent)
        assert 0.5 < thousands[-1] <= 1.5
        assert (np.diff(thousands) > 0).all()
        # A step earns one, so no episode has earned more than the steps taken so far.
        assert ((returns > 8) & (returns <= 1000 * thousands)).all()


@perceptors
@pytest.mark.parametrize("agent", ["perceptor", "perceptor-dynamics"])
def test_readings_are_drawn_against_true_symbols_which_obey_kinematics(plot, agent):
    for place, rate in (
        ("position, m", "velocity, m/s"),
        ("angle, rad", "angular velocity, rad/s"),
    ):
        (true, read), (rates, _) = (
            plot.above(f"true {each}").line(agent) for each in (place, rate)
        )
        assert np.diff(true) / 0.02 == approx(rates[1:], abs=0.1)
        assert np.ptp(read) > 0
        assert read != approx(true, abs=1e-3)


@perceptors
def test_each_choice_of_symbols_generates_its_own_picture_of_the_lawn(plot):
    images = np.array([panel.image() for panel in plot.panels[-8:]], float)
    assert (images.mean(axis=(1, 2)).argmax(axis=1) == 1).all()  # green
    assert len(np.unique(images, axis=0)) > 1


@liquids
def test_even_a_coarse_liquid_obeys_physics(tables):
    solver = tables[0]
    measured = {name: solver[name, "measured"] for name, *_ in solver.rows}
    assert np.abs(measured["dam break: front, to T = 5"]).max() < 25
    assert measured["sloshing frequency"] == approx(solver["sloshing frequency", 1], rel=0.1)
    assert np.abs(measured["viscosity, 0.1 to 10 Pa·s"]).max() < 25
    assert measured["surface tension of water"] == approx(0.072, rel=0.5)
    assert measured["compression at rest"] < min(2, measured["compression in the dam break"])
    assert measured["weight on the cup"] < 3
    gel, glycerin = measured["heap of gel / of glycerin"]
    assert gel > 1.5 * glycerin > 0


@liquids
def test_liquid_leaves_a_cup_over_the_rim_alone(tables):
    for way in ("through a wall", "in a wall", "non-finite"):
        assert tables[1].column(way).tolist() == [0, 0]
    assert tables[1]["pour", "over the rim"] > tables[1]["stir", "over the rim"]


@liquids
def test_the_solvers_panels_show_what_the_table_says(tables, plot):
    solver, dam = tables[0], plot["Dam break"]
    ahead = 100 * (dam.line("solver")[1] / dam.line(0)[1] - 1)
    assert [ahead.min(), ahead.max()] == approx(solver["dam break: front, to T = 5", 2], abs=0.051)
    times, centres = plot["Sloshing"].line()
    half_periods = np.diff(times[np.flatnonzero(np.diff(centres > 0))])[:4]
    assert 0.5 / half_periods.mean() == approx(solver["sloshing frequency", 2], rel=0.1)
    given, shown = plot["Decay of a swirl"].line()[:, -1]
    assert 100 * (shown / given - 1) == approx(solver["viscosity, 0.1 to 10 Pa·s", 2][0], abs=0.051)
    heaps = [plot["A heap"].line(name)[1, -1] for name in ("gel", "glycerin")]
    assert heaps == approx(solver["heap of gel / of glycerin", 2], abs=0.51)


@liquids
def test_stirring_tells_the_liquids_apart_and_the_model_follows_the_stick(tables, plot):
    table = tables[2]
    water, glycerin = (table[name, "found [95%]"][0] for name in ("water", "glycerin"))
    assert water < 0.3
    assert glycerin == approx(table["glycerin", "Pa·s"], rel=0.5)
    assert table["gel", -1][0] > 10 > table["glycerin", -1][0]  # the yield stress
    true, found = plot["Calibration"].line(1)[:, -1]
    assert (true, found) == approx((table["glycerin", "Pa·s"], glycerin), rel=0.05)
    for name in ("water", "glycerin", "gel"):
        panel = plot[f"Stirring {name}"]
        recorded, modelled = panel.line("recorded")[1], panel.line("calibrated model")[1]
        assert 0 < np.std(modelled - recorded) < 0.5 * np.std(recorded)


@liquids
def test_calibration_saves_spills_in_the_table_and_in_the_figure(tables, plot):
    table, names = tables[3], ("water", "glycerin", "gel")
    calibrated = min(table[method, "mean"] for method in ("stir-to-pour", "pour-to-pour"))
    assert max(calibrated, table["expert", "mean"]) < table["uncalibrated", "mean"] / 2
    spills = np.array([table.column(name) for name in names])
    assert table.column("mean") == approx(spills.mean(axis=0), abs=0.11)
    assert (table.column("safe") <= table.column("success")).all()
    for name, (*by_method, one_pour) in zip(names, spills, strict=True):
        assert plot["Spillage by method"].bars(name) == approx(by_method, abs=0.051)
        assert plot["One pour for all: spilled"].line(name)[1] == approx([one_pour], abs=0.051)
    water, gel = (plot["One pour for all: in the glass"].line(name)[1] for name in names[::2])
    assert 100 >= water > gel


@programs
def test_a_prior_on_the_goals_beats_a_flat_one(tables, plot):
    table = tables[0]
    for method in ("change-points", "upcoming", "saliency"):
        assert 0 < table[method, "goal error"] < table["flat", "goal error"] / 2
    assert table["change-points", "exact %"] == table["change-points", "and no longer %"] == 100
    for label, column in (("all visits", "goal error"), ("it turns early", "if it turns early")):
        assert plot["Goals of the segments"].bars(label) == approx(table.column(column), abs=0.0051)


@programs
def test_the_talks_own_sequence_is_a_loop_round_a_palindrome(tables):
    assert tables[1]["0", "a loop round a palindrome"] == tables[1]["0", "the true order"] == 100


@programs
def test_networks_miss_the_goal_most_where_the_expert_turns(tables, plot):
    table = tables[2]
    assert table.column("the talk").tolist() == [0.8, 1.47, 3.95]
    assert (table.column("every step") > table.column("between objects")).all()
    assert 0 < table["sdn", "median step"] < table["bc", "median step"]
    for label in ("every step", "between objects", "the talk"):
        assert plot["Goals of the networks"].bars(label) == approx(table.column(label), abs=0.0051)


@programs
def test_the_drawn_segments_follow_the_goal_that_the_joint_heads_for(plot):
    panel = plot["One demonstration"]
    (_, joint), goals = panel.line("the joint"), panel.axes.patches[0].get_data().values
    assert np.corrcoef(np.diff(joint), (goals - joint)[:-1])[0, 1] > 0.8
    misses = {
        lines.get_label(): np.mean(
            [
                abs(y - goals[int(start + stop) // 2])
                for (start, y), (stop, _) in lines.get_segments()
            ]
        )
        for lines in panel.axes.collections
    }
    assert misses["change-points"] < 0.05 < misses["flat"]  # rad
    assert plot["Saliency"].image().sum() == approx(1, abs=0.3)  # the median of distributions


@cutting
def test_every_cut_ends_one_way_and_feeling_the_peel_helps(tables, plot):
    table = tables[0]
    assert sum(map(table.column, ("success", "jam", "tear"))) == approx(100, abs=0.2)
    assert table["edge-follower", "standard", "the paper"] == 72
    for split in ("standard", "shifted"):
        assert table["edge-follower", split, "success"] >= table["dmp", split, "success"] + 25
    for k, agent in enumerate(("dmp", "force-threshold", "edge-follower")):
        printed = [table[agent, "standard", "the paper"]]
        printed += [table[agent, split, "success"] for split in ("standard", "shifted")]
        assert plot["Success"].bars(k) == approx(printed, abs=0.051, nan_ok=True)


@cutting
def test_the_brier_score_of_a_yes_or_no_is_its_error_rate(tables):
    table = tables[1]
    for split in ("standard", "shifted"):
        wrong = 1 - table["force-threshold", split, "accuracy %"] / 100
        assert table["force-threshold", split, "Brier score"] == approx(wrong, abs=0.002)
    assert table["edge-follower", "standard", "accuracy %"] > 65
    assert (table.column("calibration error") ** 2 <= table.column("Brier score")).all()


@cutting
def test_the_edge_follower_is_drawn_through_the_wedge_between_its_limits(plot):
    wedge = plot["The first wedge"]
    along, depth = wedge.line("edge-follower")
    jams, tears = (np.interp(along, *wedge.line(k)) for k in (0, 1))
    inside = np.abs(along) < 50
    assert ((tears < depth) & (depth < jams))[inside].all()
    assert along[0] < -60 < 60 < along[-1]
    believed, frequency = plot["The classifier"].line("standard")
    assert (np.diff(believed) > 0).all()
    assert frequency[0] < 0.3 < 0.7 < frequency[-1]


@relations
def test_scores_of_words_are_shares_and_average_to_their_means(tables):
    for table, count in zip(tables, (3, 3, 7), strict=False):
        last = table.header.index("mean")
        scores = np.array([table.column(name) for name in table.header[last - count : last]])
        assert ((scores >= 0) & (scores <= 1)).all()
        assert table.column("mean") == approx(scores.mean(axis=0), abs=0.011)
        assert len(np.unique(scores, axis=1).T) > 1  # the losses differ
    assert tables[0].text("full", "the talk") == "0.65–0.85"
    assert tables[0]["full", "colour"] > 1 / 7  # chance, with six words and none


@relations
def test_directions_are_learned_at_once_and_drawn_on_their_own_sides(tables, plot):
    for first, second in (("left", "right"), ("front", "behind")):
        assert tables[2]["R and Q_obj", first] > 0.6
        assert tables[3]["R and Q_obj", first] > 0.8
        assert tables[3]["no learning", first] > 0.8
        stairs = [each.get_data() for each in plot.above(f"{second}  ↔  {first}").axes.patches]
        low, ambiguous, high = (np.average(s.edges[1:], weights=s.values) for s in stairs)
        assert low < ambiguous < high


@relations
def test_each_concepts_histogram_counts_every_object_once(plot):
    counts = set()
    for concept in ("colour", "shape", "size"):
        axes = plot.above(concept).axes
        named = sum(bar.get_height() for bars in axes.containers for bar in bars)
        nameless = axes.patches[-1].get_xy()[1:-1:2, 1].sum()  # an outline, two corners a bin
        assert min(named, nameless) > 0
        counts.add(named + nameless)
    [count] = counts
    assert 30 < count <= 30 * 5  # scenes, and objects in each


@relations
def test_a_plan_is_exact_where_it_is_drawn_with_no_wrong_step(tables, plot):
    table, wrong = tables[4], []
    for (name, *_), title in zip(table.rows, ["Chained motions"] * 3 + ["Goals"] * 3, strict=True):
        counts, steps = plot[title].line(name)
        assert [table[name, f"{count:.0f}"] for count in counts] == (100 * (steps == 0)).tolist()
        wrong.append(steps)
    assert np.mean(wrong, axis=0)[-1] < np.mean(wrong, axis=0)[0]  # detours cancel out


@safety
def test_the_shield_stops_every_adversary_and_leaves_the_expert_alone(tables):
    table = tables[1]
    bare, shielded = table.column("broke a limit %").T
    assert not shielded.any()
    assert (table.column("corrected %")[bare > 0] > 0).all()
    assert table["pendulum", "pumps for ever", "broke a limit %"][0] == 100
    without, behind = table["cartpole", "topples the pole", "return"]
    assert without < 20 < behind == 500  # one for each step
    for task in ("cartpole", "pendulum"):
        assert table[task, "expert", "corrected %"] == 0
        assert np.ptp(table[task, "expert", "return"]) == 0


@safety
def test_the_shielded_cart_is_drawn_up_against_its_limits_and_never_beyond(plot):
    reach = {
        policy: np.abs(plot["The cart-pole"].line(policy)).max(axis=1) / (2.4, 12)
        for policy in ("random", "races for the end")
    }
    assert 0.9 < reach["races for the end"].min() <= np.max(list(reach.values())) <= 1


@safety
def test_mined_formulas_favour_the_expert_in_the_table_and_in_the_figure(tables, plot):
    for task in ("wipe", "suitcase"):
        accepted, rejected = (tables[0][task, k][0] for k in ("accepts expert", "rejects breaking"))
        assert accepted > 100 - rejected
        for kind, share in (("accepted", accepted), ("rejected", rejected)):
            drawn = plot["Expert accepted"].line(f"{task}: {kind}")[:, 0]
            assert drawn == approx([tables[0][task, "demos"], share], abs=0.051)


@safety
def test_a_search_finds_a_fault_within_its_budget_or_not_at_all(tables, plot):
    table = tables[2]
    for column, budget in (("random", 128), ("falsify", 40)):
        episodes = table.column(column)
        assert (((episodes >= 1) & (episodes <= budget)) | np.isinf(episodes)).all()
    assert np.array_equal(np.isinf(table.column("one start in")), np.isinf(table.column("random")))
    found = table["weak motor", "falsify"]
    assert found < table["weak motor", "random"]
    assert plot["Finding a planted fault"].line("weak motor")[:, -1].tolist() == [found, 1]


@ablations
def test_an_agent_that_is_held_to_a_constant_loses_its_lead(tables, plot):
    [table] = tables
    own, held = table.column("estimate"), table.column("constant")
    assert table.column("lost") == approx(own - held, abs=1)
    assert (own - held)[:2].min() >= 25  # these two need no training
    assert plot["Acting on"].bars(1) == approx(held, abs=0.51)


@robustness
def test_the_robustness_curves_are_the_table(tables, plot):
    rows = tables[0].rows
    assert len(rows) == 3 * len(plot.panels)
    for panel, row in zip(plot.panels, rows[::3], strict=True):
        sizes, scores = panel.line(row[2])
        assert [sizes[1], *scores] == approx([numbers(row[k]) for k in (4, 3, 5)], abs=0.1)
