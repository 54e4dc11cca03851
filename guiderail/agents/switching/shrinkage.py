"""What to believe of gains that the data leave in doubt, by empirical Bayes (MacKay, 1992)."""

import torch
from torch import Tensor

_ROUNDS = 60


def shrunk(weights: Tensor, covariance: Tensor, units: Tensor, diagonal: bool) -> Tensor:
    """The posterior mean of one law's weights, (A, p), whose estimate has a covariance, (A, p, p).

    Its last weights are gains, in `units`, (A, gains). Under `diagonal`, the gains of one term
    scatter about a common value. Otherwise each scatters about zero. The data say how widely, so a
    gain that they tell well stays as it is.
    """
    first = weights.shape[1] - units.shape[1]
    units = units.where(units.isfinite(), 1)  # a state that never moved
    gains, towards = weights[:, first:] / units, covariance[..., first:] / units[:, None]
    errors = towards[:, first:] / units[..., None]
    pooled = diagonal and len(gains) > 1

    def total(values: Tensor) -> Tensor:
        return values.sum(dim=0).expand_as(values) if pooled else values

    centre, variance = torch.zeros_like(gains[0]), total(gains**2) + 1e-300
    for _ in range(_ROUNDS):
        precision = torch.linalg.inv(errors + variance.diag_embed())
        if pooled:
            centre = torch.linalg.solve(precision.sum(0), (precision @ gains[..., None]).sum(0))[
                :, 0
            ]
        pull = (precision @ (gains - centre)[..., None])[..., 0]
        variance = variance * total(pull**2) / total(precision.diagonal(dim1=1, dim2=2))
    return weights - (towards @ pull[..., None])[..., 0]
