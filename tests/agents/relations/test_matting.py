"""Redrawn masks, against the true ones."""

import numpy as np

from guiderail.agents.relations import labelled_scenes
from guiderail.agents.relations.matting import matted
from guiderail.agents.relations.views import check_scenes


def overlaps(masks, true):
    return ((masks > 0) & true).sum(axis=(1, 2)) / ((masks > 0) | true).sum(axis=(1, 2))


def test_a_segmenters_errors_are_mostly_undone_in_any_light():
    options = {"moves": 0, "env_id": "guiderail/ArrangeHard-v0", "image_size": (96, 128)}
    given = labelled_scenes(range(8), **options)["observations"]
    true = labelled_scenes(range(8), mask_error=0, **options)["observations"]["masks"] > 0
    assert overlaps(given["masks"], true).mean() < 0.8
    assert overlaps(matted(*check_scenes(given)), true).mean() > 0.9


def test_a_striped_object_keeps_its_inside_and_a_hidden_one_stays_hidden():
    image, true = np.full((1, 64, 64, 3), 90, np.uint8), np.zeros((1, 64, 64, 2), bool)
    true[0, 20:44, 20:44, 0], image[0, 20:44, 20:44] = True, (200, 30, 30)
    image[0, 30:34, 25:39] = 90
    masks = matted(image, np.ones((1, 64, 64, 1)), np.roll(true, 1, axis=2))
    np.testing.assert_array_equal(masks, true)
