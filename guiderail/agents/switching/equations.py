"""A weighted regression with instrumental variables, and how far its solution can be trusted."""

from typing import NamedTuple

import torch
from torch import Tensor

_GROUPS, _FEWEST_GROUPS = 20, 4  # of demonstrations, in the jackknife


class Equations(NamedTuple):
    """Σ trust·instruments·(targets − regressors·w) = prior·w, with a row for each step."""

    regressors: Tensor
    instruments: Tensor
    targets: Tensor
    trust: Tensor
    """One over each step's variance."""
    episode: Tensor
    prior: Tensor
    """A precision, (p, p)."""

    def solve(self, rows: Tensor | slice = slice(None)) -> Tensor:
        weighted = self.instruments[rows].T * self.trust[rows]
        return torch.linalg.solve(
            weighted @ self.regressors[rows] + self.prior, weighted @ self.targets[rows]
        )

    def covariance(self) -> Tensor:
        """That of independent steps, widened wherever the demonstrations disagree by more."""
        precision = (self.instruments.T * self.trust) @ self.instruments + self.prior
        values, axes = torch.linalg.eigh(precision)
        root = values.clamp(min=self.prior.diagonal().min()).sqrt()
        groups = self.episode % _GROUPS
        widening = torch.eye(len(values)).double()
        if len(present := groups.unique()) >= _FEWEST_GROUPS:
            without = torch.stack([self.solve(groups != group) for group in present]) @ axes * root
            jackknife = without.T.cov(correction=0).reshape(widening.shape) * (len(present) - 1)
            excess, turn = torch.linalg.eigh(jackknife)
            widening = turn * excess.clamp(min=1) @ turn.T
        return axes / root @ widening @ (axes / root).T
