import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from scipy.stats import ortho_group

from guiderail.agents.relations import Concepts, Relations, learn_concepts
from guiderail.agents.relations.autoencoder import Code
from guiderail.agents.relations.lexicon import alignment

PAINTS = {"red": (230, 30, 30), "blue": (30, 60, 230), "green": (30, 200, 60)}


def sprites(count, seed, colours=("red", "blue")):
    """A user's own pictures: of several sizes, and nothing to do with our camera."""
    rng, images, words = np.random.default_rng(seed), [], {"colour": [], "size": []}
    for _ in range(count):
        colour, size, side = rng.choice(colours), rng.choice(["small", "big"]), rng.integers(40, 70)
        radius = side * {"small": 0.15, "big": 0.3}[size] * rng.uniform(0.92, 1.08)
        image = Image.new("RGB", (side, side))
        middle = side * rng.uniform(0.4, 0.6, 2)
        ImageDraw.Draw(image).circle(middle.tolist(), radius, PAINTS[colour])
        images.append(image)
        words["colour"].append(colour)
        words["size"].append(size)
    return images, words


@pytest.fixture(scope="module")
def learned():
    images, words = sprites(400, 0)
    blanks, rng = [None, float("nan"), "", "Unknown"], np.random.default_rng(1)
    partial = {
        name: [
            rng.choice([w, f" {w.upper()}"]) if i % 3 else blanks[i % 4] for i, w in enumerate(own)
        ]
        for name, own in words.items()
    }
    return learn_concepts(images, partial, updates=300)


def test_partial_labels_name_new_images_and_a_new_colour_is_unknown(learned):
    images, words = sprites(150, 2, tuple(PAINTS))
    assert {name: sorted(own) for name, own in learned.words.items()} == {
        "colour": ["blue", "red"],
        "size": ["big", "small"],
    }
    expected = [word.replace("green", "unknown") for word in words["colour"]]
    assert np.mean(np.equal(learned.describe(images)["colour"], expected)) > 0.95
    assert np.mean(np.equal(learned.describe(images)["size"], words["size"])) > 0.95
    scores = learned.score(images, words)
    assert scores["colour"].f1 > 0.95


def test_one_axis_holds_one_concept(learned):
    images, words = sprites(100, 4)
    latents = learned.encode(images).latents
    for name, entry in learned.entries.items():
        for other, own in words.items():
            correlation = abs(np.corrcoef(latents[:, entry.axis], np.array(own) == own[0])[0, 1])
            assert correlation > 0.95 if other == name else correlation < 0.3


def test_moving_along_the_colours_axis_repaints_an_image(learned):
    latents, entry = learned.encode(sprites(20, 6)[0]).latents, learned.entries["colour"]
    for word, mean in zip(learned.words["colour"], entry.means, strict=True):
        latents[:, entry.axis] = mean
        strongest = learned.decode(latents).mean(axis=(1, 2)).argmax(axis=1)
        assert (strongest == np.argmax(PAINTS[word])).all()


def test_it_reads_the_same_after_the_disk_and_from_a_palette(learned, tmp_path):
    images, _ = sprites(20, 5, tuple(PAINTS))
    learned.save(tmp_path / "concepts.npz")
    before = torch.get_rng_state()
    loaded = Concepts.load(tmp_path / "concepts.npz")
    assert torch.equal(before, torch.get_rng_state())
    assert loaded.describe([image.quantize() for image in images]) == learned.describe(images)
    assert str(loaded) == str(learned)
    with pytest.raises(ValueError, match="holds no Relations"):
        Relations.load(tmp_path / "concepts.npz")


def test_the_divergence_is_torchs():
    code = Code(*torch.randn(2, 7, 3, generator=torch.Generator().manual_seed(0)))
    normal = torch.distributions.Normal
    expected = torch.distributions.kl_divergence(
        normal(code.mean, code.log_deviation.exp()), normal(0, 1)
    )
    torch.testing.assert_close(code.divergence(), expected.sum(dim=1))


def test_alignment_is_one_along_an_axis_and_zero_along_the_diagonal():
    rng, words = np.random.default_rng(0), np.arange(4000) % 2
    latents = np.c_[2 * words - 1 + 0.01 * rng.normal(size=4000), rng.normal(size=(4000, 3))]
    diagonal = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]]) / 2
    assert alignment(latents, words) == pytest.approx(1, abs=0.01)
    assert alignment(latents @ diagonal, words) == pytest.approx(0, abs=0.01)
    assert 0 < alignment(latents @ ortho_group.rvs(4, random_state=0), words) < 1


BLACK, WORDS = np.zeros((8, 9, 9, 3), np.uint8), ["a", "b"] * 4


@pytest.mark.parametrize(
    ("images", "labels", "message"),
    [
        (BLACK / 255, {"x": WORDS}, "must be uint8"),
        (BLACK.transpose(0, 3, 1, 2), {"x": WORDS}, "1 to 4 channels"),
        ([*BLACK[1:], BLACK[0, ..., 0]], {"x": WORDS}, "image 7"),
        (BLACK[:0], {"x": []}, "1 to 500,000"),
        (BLACK, {"x": WORDS[1:]}, "7 labels for 8"),
        (BLACK, {"x": ["a"] * 8}, "2 to 50 different words"),
        (BLACK, {"x": [*WORDS[1:], "c"]}, "needs 4 images"),
        (BLACK, {}, "name a concept"),
        (BLACK, WORDS, "name a concept"),
    ],
)
def test_bad_input_names_its_cause(images, labels, message):
    with pytest.raises(ValueError, match=message):
        learn_concepts(images, labels, updates=1)


def test_the_least_input_works():
    concepts = learn_concepts(BLACK[..., 0], {"x": WORDS}, updates=1)
    assert len(concepts.describe(BLACK[..., 0])["x"]) == 8
