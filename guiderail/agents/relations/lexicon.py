"""Reading words off a trained latent space, and knowing when none fits."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import entropy, norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from guiderail.arrays import Array, Floats, Ids, Mask

_DOUBTED = 0.01  # the share of images with a known word that each test may call unknown
_ACTIVE = 0.01  # the variance of a latent that is in use, where the prior's is 1


class Encoding(NamedTuple):
    """What the encoder makes of some images. Arrays are (n, ·)."""

    latents: Floats
    features: Floats
    named: Floats


class ConceptModel(NamedTuple):
    """One concept. Its words have a Gaussian each on its axis, and a centre among the features."""

    axis: Array
    means: Floats
    deviations: Floats
    projection: Floats
    """From the features to the directions in which this concept's words differ."""
    centres: Floats
    furthest: Array
    """From its word's centre, that a known image lies."""
    least_named: Array

    @classmethod
    def fit(cls, seen: Encoding, concept: int, axis: int, words: Ids, withheld: Mask) -> Self:
        """From labelled images. The thresholds come from those that training was not told of."""
        values, count = seen.latents[:, axis], words.max() + 1
        means, deviations = np.array([norm.fit(values[words == k]) for k in range(count)]).T
        taught = seen.features[~withheld].astype(float)
        # A little noise, since the analysis cannot take features that do not vary.
        taught += 1e-3 * np.random.default_rng(0).standard_normal(taught.shape)
        analysis = LinearDiscriminantAnalysis(solver="eigen", shrinkage=min(1, 2 / len(taught)))
        projection = analysis.fit(taught, words[~withheld]).scalings_[:, : count - 1]
        centres = analysis.means_ @ projection
        gaps = np.linalg.norm(seen.features @ projection - centres[words], axis=1)[withheld]
        named = seen.named[withheld, concept]
        # A few images say little of the tails, so the thresholds then stand further out.
        slack = 5 / np.sqrt(withheld.sum())
        furthest = np.quantile(gaps, 1 - _DOUBTED) * (1 + slack)
        least = np.quantile(named, _DOUBTED) - slack * (1 + named.std())
        return cls(
            *map(np.asarray, (axis, means, deviations + 1e-3, projection, centres, furthest, least))
        )

    def on_axis(self, latents: Floats) -> Ids:
        """The paper's rule: the likeliest Gaussian, with one for −1 between neighbours."""
        order = self.means.argsort()
        means, deviations = (
            np.r_[each, (each[order[1:]] + each[order[:-1]]) / 2]
            for each in (self.means, self.deviations)
        )
        best = norm.logpdf(latents[:, self.axis, None], means, deviations).argmax(axis=1)
        return np.where(best < len(order), best, -1)

    def misfits(self, features: Floats) -> Floats:
        """How far each image is from each word, (n, words). Beyond 1, the word does not fit."""
        gaps = (features @ self.projection)[:, None] - self.centres
        return np.linalg.norm(gaps, axis=2) / self.furthest

    def read(self, seen: Encoding, concept: int) -> Ids:
        """The likeliest word on the axis, or −1 if it does not fit, or such images get no word."""
        values = seen.latents[:, self.axis, None]
        words = norm.logpdf(values, self.means, self.deviations).argmax(axis=1)
        fitting = self.misfits(seen.features)[np.arange(len(words)), words] <= 1
        return np.where(fitting & (seen.named[:, concept] >= self.least_named), words, -1)


def best_axes(latents: Floats, labels: Ids) -> Ids:
    """A different axis for each concept: that of whose variance its words explain the most."""
    explained = []
    for words in labels.T:
        values, words = latents[words >= 0], words[words >= 0]
        means = np.array([values[words == k].mean(axis=0) for k in range(words.max() + 1)])
        explained.append(means[words].var(axis=0) / (values.var(axis=0) + 1e-12))
    return linear_sum_assignment(explained, maximize=True)[1]


def alignment(latents: Floats, words: Ids) -> float:
    """1 if each word's images vary least along one axis, and 0 if along a diagonal of all of them.

    It is one less the entropy of that direction's squared cosines, over its largest value. Latents
    that are out of use are left out, or one of them would always be the least.
    """
    variances = latents.var(axis=0)
    active = latents[:, variances >= min(_ACTIVE, np.sort(variances)[-2])]
    groups = [active[words == k] for k in np.unique(words[words >= 0])]
    least = [np.linalg.eigh(np.cov(group.T))[1][:, 0] for group in groups if len(group) > 1]
    if not least:
        return np.nan
    return float(1 - np.mean(entropy(np.square(least), axis=1)) / np.log(active.shape[1]))
