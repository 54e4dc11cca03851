"""`guiderail constraints` on recordings as trackers make them and people save them."""

import json

import numpy as np
import pytest

from guiderail.agents.constraints import principal_angles

NORMAL = np.array([0.36, -0.48, 0.8])


def on_a_table(count=400, noise=2e-4, rate=50):
    """Rows of time, x, y and z."""
    rng, times = np.random.default_rng(0), np.arange(count) / rate
    plane = np.linalg.svd(NORMAL[None]).Vh[1:]
    path = 0.1 * np.column_stack([np.sin(2.3 * times), np.sin(3.1 * times + 1)])
    return np.column_stack(
        [times, path @ plane + [0.5, 0, 0.3] + noise * rng.normal(size=(count, 3))]
    )


def text(rows, header="time,x,y,z"):
    return "\n".join([header, *(",".join(f"{value:.6f}" for value in row) for row in rows)]) + "\n"


@pytest.fixture
def ask(cli, tmp_path):
    def run(content, options="", name="a.csv", fails=False):
        if isinstance(content, np.ndarray):
            np.save(tmp_path / (name := "a.npy"), content)
        else:
            (tmp_path / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        printed = cli(f"constraints {name} {options}", fails=fails)
        return json.loads(printed) if "--json" in options and not fails else printed

    return run


def degrees_off(answer):
    return np.degrees(principal_angles(answer["rows"], NORMAL)).max()


def test_it_says_what_it_found_and_what_it_cannot_know(ask):
    printed = ask(text(on_a_table()))
    assert "0.360·x − 0.480·y + 0.800·z = 0" in printed
    assert "known to within" in printed
    assert "Motion alone cannot tell" in printed
    assert "curve" not in printed


CLEAN = text(on_a_table())
SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "\n".join(
        '"' + line.replace(",", '";"').replace(".", ",").replace(";", ",") + '"'
        for line in CLEAN.split()
    ),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Trial 3, left hand, 2024\nRate,50\n\n" + CLEAN,
    "padded title": "Trial 3,,,\n,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "letter case": CLEAN.replace("time,x,y,z", "TIME,X,Y,Z"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "commented header": "# " + CLEAN,
    "row of units": CLEAN.replace("z\n", "z\ns,m,m,m\n"),
    "a column of notes": CLEAN.replace("z\n", "z,notes\n").replace("\n4.0000", ",odd\n4.0000"),
    "repeated header": CLEAN.replace("\n4.000000", "\ntime,x,y,z\n4.000000"),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("options", ["", "--columns x,y,z --time time", "--columns 2,3,4 --time 1"])
def test_a_file_as_saved_reads_like_the_clean_one(ask, form, options):
    clean, saved = ask(CLEAN, "--json"), ask(SAVED[form], f"--json {options}")
    assert (saved["rank"], saved["rows"]) == (1, clean["rows"])


def test_a_real_trackers_faults_leave_the_answer_standing(ask):
    rng, rows = np.random.default_rng(1), on_a_table(3000, noise=1e-3, rate=200)
    rows[:, 0] = 1.5e18 + 1e9 * rows[:, 0]
    rows[rng.choice(3000, 60), 1:] += rng.normal(size=(60, 3))  # spikes
    rows[1500:, 1:] += 0.4 * NORMAL  # it loses lock, and comes back elsewhere
    rows[200:260, 1:] = rows[200, 1:]  # it freezes
    rows[5::17, 0] = rows[4::17, 0][: len(rows[5::17])]  # it repeats timestamps
    rows = np.delete(rows, [*range(700, 900), *rng.choice(3000, 100)], axis=0)
    recording = text(rows).replace("\n", "\n1,,,\n", 5)
    assert degrees_off(ask(recording, "--json")) < 1
    assert all(
        word in ask(recording) for word in ("repeated timestamps", "gaps", "jumps", "incomplete")
    )


def test_velocities_and_a_given_rank(ask):
    velocities = np.diff(on_a_table(noise=0)[:, 1:], axis=0)
    assert degrees_off(ask(velocities, "--velocities --json")) < 1e-4
    assert ask(velocities, "--velocities --rank 2 --json")["rank"] == 2


def test_free_motion_has_no_constraint(ask):
    walk = np.random.default_rng(0).normal(size=(2000, 3)).cumsum(axis=0)
    answer = ask(walk, "--json")
    assert (answer["rank"], answer["rows"], answer["surface"]) == (0, [], None)


def test_unordered_points_on_a_sphere(ask):
    points = np.random.default_rng(0).normal(size=(500, 3))
    printed = ask(3 * points / np.linalg.norm(points, axis=1, keepdims=True))
    assert "rank 0" in printed
    assert "sphere of radius 3" in printed


def test_phases_are_given_by_line(ask):
    rows = on_a_table(2000, rate=10)
    rows[1000:, 3] = rows[999, 3]
    first, second = ask(text(rows), "--phases --json")["phases"]
    assert first["lines"][1] == pytest.approx(1000, abs=10)
    assert degrees_off(first) < 1
    assert second["rows"][0] == pytest.approx([0, 0, 1], abs=0.01)


def test_two_columns_are_plotted_as_they_are_whatever_their_names(ask, saved):
    rows = on_a_table()
    ask(text(rows, header=r"a,$\x$,[b],c"), "--columns 2,3 --plot out/a.png")
    axes = saved("out/a.png")["Positions"].axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == (r"$\x$", "[b]")
    assert axes.collections[0].get_offsets().data == pytest.approx(rows[:, 1:3], abs=1e-6)


def test_the_plot_shows_the_table_and_its_normal(ask, saved):
    rows = on_a_table()
    answer = ask(text(rows, header=r"a,$\x$,[b],c"), "--columns 2,3,4 --plot a.png --json")
    plot = saved("a.png")
    # Matplotlib has no public way to read back what it draws in three dimensions.
    points, arrow, plane = plot["Positions"].axes.collections
    assert np.transpose(points._offsets3d) == pytest.approx(rows[:, 1:], abs=1e-6)
    assert degrees_off({"rows": np.diff(arrow._segments3d[0], axis=0)}) < 0.5
    heights = (plane._faces.reshape(-1, 3) - [0.5, 0, 0.3]) @ NORMAL
    assert np.abs(heights).max() < 0.02
    speeds = plot["Speed along each principal direction"]
    assert [*speeds.bars("constrained"), *speeds.bars("free")] == pytest.approx(answer["spread"])
    assert speeds.bars("constrained").item() < 0.2 < speeds.bars("free").min()


def test_in_four_dimensions_the_table_is_seen_edge_on(ask, saved):
    rows = on_a_table()
    rows[:, 0] = 0.2 * np.sin(1.7 * rows[:, 0])
    ask(text(rows, header="w,x,y,z"), "--plot a.png")
    along, across = saved("a.png")["Positions"].axes.collections[0].get_offsets().T
    assert along.std() == pytest.approx(np.sqrt(np.linalg.eigvalsh(np.cov(rows.T))[-1]), rel=0.01)
    assert across.std() == pytest.approx(2e-4, rel=0.5)  # the noise


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", "", "is empty"),
        ("x,y,z\n", "", "no rows of numbers"),
        ("x,y,z\n1,2,3\n2,1,0\n", "", "too few samples"),
        ("x,y\n" + "1,2\n" * 50, "", "no motion"),
        ("x,y\n" + "0,0\n" * 50, "--velocities", "all zero"),
        (CLEAN + "9,nan,0,0\n", "", "line 402, column 2: 'nan' is not a finite number"),
        (CLEAN + "9,1.234,5,0,0\n", "", "line 402: 5 cells"),
        ("x;y\n950;1,200\n1,100;870\n", "", "'1,200' seems to have a thousands separator"),
        ("x;y\n9,5;1.200,5\n", "", "thousands separator"),
        (CLEAN.replace(".", ","), "", "4 names, but rows of 8 cells"),
        (CLEAN, "--columns x,w", "1 'time', 2 'x'"),
        (CLEAN, "--columns 0,1", "no column '0'"),
        (CLEAN, "--columns 2,2", "each coordinate once"),
        (CLEAN, "--rank 7", "from 0 to 2"),
        (CLEAN, "--plot a.doc", ".png, .svg, .pdf"),
        (CLEAN.replace(",z", ",x"), "--columns x,y", "both named 'x'"),
        (CLEAN.replace(",z", ",x"), "", "pass --columns"),
        (CLEAN.split("\n", 1)[1], "", "pass --time 1"),
        (CLEAN.encode("utf-16"), "", "not UTF-8"),
        (np.zeros(9), "", "one row per sample"),
        (np.array([[{}]]), "", "not a .npy array of numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_bad_input_gets_one_line_with_its_cause(ask, content, options, cause):
    assert cause in ask(content, options, fails=True)


def test_an_oversized_file_is_refused_unread(cli, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(200_000_000)
    assert "limit of 100 MB" in cli("constraints huge.csv", fails=True)


def test_missing_values_can_be_skipped(ask):
    assert degrees_off(ask(CLEAN + "9,nan,lost,0\n", "--skip-missing --json")) < 0.5
