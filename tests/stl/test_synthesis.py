from itertools import product

import numpy as np
import pytest

from guiderail.stl import LinearSystem, parse, synthesize


def integrator(push=0.0, **changes):
    settings = {"states": ["x"], "inputs": ["u"], "dt": 1, "input_bounds": (-1, 1)}
    return LinearSystem([[1]], [[1]], disturbance_bounds=(-push, push), **settings | changes)


def cart(push):
    return LinearSystem(
        [[1, 0.2], [0, 1]],
        [0.02, 0.2],
        e=[0.02, 0.2],
        dt=0.2,
        states=["x", "v"],
        inputs=["u"],
        input_bounds=(-2, 2),
        disturbance_bounds=(-push, push),
    )


def worst(formula, system, start, inputs, disturbances):
    traces = [system.simulate(start, inputs, np.reshape(w, (-1, 1))) for w in disturbances]
    return parse(formula).robustness(traces, system.dt).min()


def test_a_plan_survives_random_and_extreme_disturbances():
    formula = "always(abs(v) <= 1.2) and (v >= -0.3 until[0,3] x >= 1) and always[4.6,5](x < 0.5)"
    plan = synthesize(formula, system := cart(0.03), [0, 0], 25)
    rng = np.random.default_rng(0)
    pushes = 0.03 * np.vstack([np.ones((1, 25)), -np.ones((1, 25)), rng.choice([-1, 1], (200, 25))])
    assert 0 < plan.robustness <= worst(formula, system, [0, 0], plan.inputs, pushes) + 1e-9
    assert np.abs(plan.inputs).max() <= 2


@pytest.mark.parametrize(("push", "goal", "margin"), [(0, 4, 1), (0.1, 4, 0.5), (0.1, 4.6, None)])
def test_what_can_be_reached_is_the_closed_form(push, goal, margin):
    plan = synthesize(f"eventually(x >= {goal})", integrator(push), [0], 5)
    assert (plan and plan.robustness) == (margin and pytest.approx(margin, rel=0.03))


def test_inputs_that_do_not_matter_are_zero():
    plan = synthesize("eventually[2,2](x >= 1)", integrator(), [0], 5)
    assert plan.inputs.ravel() == pytest.approx([1, 1, 0, 0, 0])


def test_a_choice_that_depends_on_the_disturbance_is_still_found():
    # It passes through the gate at a time that the disturbance decides.
    formula, system = "eventually(abs(x - 2) <= 0.45)", integrator(0.3, input_bounds=(0.5, 0.55))
    plan = synthesize(formula, system, [0], 12)
    pushes = np.random.default_rng(0).uniform(-0.3, 0.3, (300, 12))
    assert worst(formula, system, [0], plan.inputs, pushes) >= 0


def test_a_start_on_the_boundary_counts_as_the_comparison_says():
    assert synthesize("always(x >= 0) and eventually(x >= 1)", integrator(), [0], 3).robustness == 0
    assert synthesize("always(x > 0)", integrator(), [0], 3) is None


def test_answers_agree_with_trying_every_input_and_disturbance_on_a_grid():
    rng, system, answers = np.random.default_rng(0), integrator(0.25), []
    inputs = np.array(list(product(np.linspace(-1, 1, 9), repeat=3)))
    pushes = np.array(list(product(np.linspace(-0.25, 0.25, 3), repeat=3)))
    paths = np.insert((inputs[:, None] + pushes).cumsum(axis=2), 0, 0, axis=2).reshape(-1, 4)

    def draw(depth):
        if not depth:
            return f"{rng.choice(['x', 'abs(x - 1)', '-x / 2'])} > {rng.uniform(-1, 2):.2f}"
        shapes = ["not({0})", "({0}) and ({1})", "({0}) or ({1})", "({0}) implies ({1})"]
        shapes += ["always[1,2]({0})", "eventually({0})", "({0}) until[1,3] ({1})"]
        return rng.choice(shapes).format(draw(depth - 1), draw(depth - 1))

    for formula in (parse(draw(3)) for _ in range(60)):
        best = formula.robustness({"x": paths}, 1).reshape(len(inputs), -1).min(axis=1).max()
        plan = synthesize(formula, system, [0], 3)
        answers.append(plan is None)
        if plan:
            assert worst(formula, system, [0], plan.inputs, pushes) >= plan.robustness - 1e-5
        else:
            assert best < 0.2  # between its points, the grid can miss a disturbance that does this
    assert 10 < sum(answers) < 50


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: synthesize("x * x < 1", integrator(), [0], 3), "linear"),
        (lambda: synthesize("y < 1", integrator(), [0], 3), "known ones are x, u"),
        (lambda: synthesize("x < 1", integrator(), [0, 0], 3), "start must have shape"),
        (lambda: synthesize("x < 1", integrator(), [np.nan], 3), "finite"),
        (lambda: synthesize("x < 1", integrator(), [0], 501), "from 1 to 500"),
        (lambda: synthesize("always(x < 1 until x > 2)", integrator(), [0], 500), "windows hold"),
        (lambda: integrator(input_bounds=(1, -1)), "low above its high"),
        (lambda: integrator(input_bounds=1), "a pair"),
        (lambda: integrator(inputs=["x"]), "different names"),
    ],
)
def test_bad_problems_are_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_a_system_that_outgrows_the_solvers_precision_is_refused():
    system = LinearSystem([[2]], [1], dt=1, states=["x"], inputs=["u"], input_bounds=(-1, 1))
    with pytest.raises(ValueError, match="stabilise"):
        synthesize("always(x < 1)", system, [0], 40)


def test_running_out_of_time_is_not_taken_for_no():
    with pytest.raises(TimeoutError):
        synthesize("eventually(x > 1 and eventually(x < -1))", cart(0.01), [0, 0], 40, seconds=0)
