"""The boundary filter, on forces in closed form."""

import numpy as np

from guiderail.agents.cutting import BoundaryFilter

ALONG = np.linspace(-0.07, 0.07, 29)


def arches(rng, count):
    bulge = 1 - (ALONG / 0.07) ** 2
    lean = np.outer(rng.uniform(-0.006, 0.006, count), bulge * ALONG / 0.035)
    return np.outer(rng.uniform(0.024, 0.042, count), bulge) + lean


def cut(shapes, true, pulp):
    """An edge that weaves about each true boundary, with peel 2.6 times as tough as the pulp."""
    found = BoundaryFilter(ALONG, shapes, len(true))
    for step, along in enumerate(np.linspace(-0.062, 0.062, 120)):
        depths = np.array([np.interp(along, ALONG, each) for each in true])
        slopes = np.array([np.interp(along, ALONG, np.gradient(each, ALONG)) for each in true])
        beyond = 0.002 * np.sin(step / 4) - 0.0005
        force = pulp * (1 + 1.6 * np.clip(beyond / 0.003 + 0.5, 0, 1))
        edges = np.column_stack([along + 0 * depths, depths + beyond * np.hypot(1, slopes)])
        found.update(edges, force * (1 + 0.15 * np.sin(2.3 * step)), np.ones(len(true), bool))
    return found


def test_it_finds_the_boundary_and_the_toughness_of_soft_and_firm_fruit():
    rng, pulp = np.random.default_rng(0), np.geomspace(1, 10, 12)
    shapes, true = arches(rng, 50), arches(rng, 12)
    found = cut(shapes, true, pulp)
    errors, guessed = (np.abs(each - true).mean() for each in (found.depths, shapes.mean(axis=0)))
    assert errors < 0.0005 < 0.002 < guessed
    np.testing.assert_allclose(found.forces, pulp[:, None] * (1, 2.6), rtol=0.25)
    np.testing.assert_allclose(
        cut(shapes, true[5:6], pulp[5:6]).depths[0], found.depths[5], atol=1e-9
    )
