"""Clipped actions. One at its limit only says that the law asked for at least that much."""

import math

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from guiderail.agents.switching.steps import Steps

_ROUNDING = 1e-6  # relative; a limit given as 0.7 should match actions stored as float32
_HELD = 3  # times that an action must repeat its extreme for that to count as a limit
_UNBOUNDED = torch.tensor([[-torch.inf], [torch.inf]])
_BAND = 0.04  # of an action's range, next to a limit


def action_limits(steps: Steps, given: tuple[ArrayLike, ArrayLike] | None) -> Tensor:
    """Lows and highs, (2, A). If none are `given`, they are the extremes where actions dwell."""
    actions = steps.actions
    extremes = torch.stack(actions.aminmax(dim=0))
    if given is None:
        there = actions == extremes[:, None]
        held = (there[:, 1:] & there[:, :-1]).sum(dim=1) >= _HELD
        graded = ~there.any(dim=0).all(
            dim=0
        )  # an action that is only ever on or off is not clipped
        return torch.where(held & graded, extremes, _UNBOUNDED)

    try:
        low, high = (np.broadcast_to(np.asarray(end, float), actions.shape[1]) for end in given)
    except (TypeError, ValueError):
        raise ValueError(
            f"limits must be (low, high), each one number or one per action, got {given!r}"
        ) from None
    limits = torch.tensor(np.array([low, high]))
    slack = _ROUNDING * extremes.abs()
    if not ((limits[0] <= extremes[0] + slack[0]) & (extremes[1] - slack[1] <= limits[1])).all():
        raise ValueError(
            f"the actions run from {extremes[0].tolist()} to {extremes[1].tolist()}, "
            f"which is not within limits={given!r}"
        )
    return limits


def law_limits(actions: Tensor, limits: Tensor) -> Tensor:
    """The `limits` of each action whose error was added after the law's clip, and otherwise none.

    Such an error leaves actions crowded just inside a limit, which would pass for a law.
    """
    gaps = (actions[:, None] - limits) * torch.tensor([[1], [-1]])
    band = _BAND * (actions.amax(dim=0) - actions.amin(dim=0))
    near = ((gaps > _ROUNDING * actions.abs()[:, None]) & (gaps <= band)).sum(dim=(0, 1))
    usual = ((gaps > band) & (gaps <= 4 * band)).sum(dim=(0, 1)) / 3
    return limits.where(near - usual > 3 * (near + usual / 3).sqrt(), _UNBOUNDED)


def clipped_side(actions: Tensor, limits: Tensor) -> Tensor:
    """1 where an action is at its high limit, −1 at its low, and 0 between."""
    slack = _ROUNDING * actions.abs()
    return (actions + slack >= limits[1]).double() - (actions - slack <= limits[0]).double()


def log_density(means: Tensor, noise: Tensor, actions: Tensor, side: Tensor) -> Tensor:
    """log p(u) for u = clip(Normal(means, noise²)), (n, K), from `means` of (n, K, A)."""
    z = (actions[:, None] - means) / noise
    density = -z.square() / 2 - noise.log() - math.log(2 * math.pi) / 2
    steps, columns = side.nonzero(as_tuple=True)
    beyond = -side[steps, columns, None] * z[steps, :, columns]
    density[steps, :, columns] = torch.special.log_ndtr(beyond)
    return density.sum(dim=2)


def unclipped(
    asked: Tensor, means: Tensor, noise: Tensor, actions: Tensor, side: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Newton's step on that density as a regression, with each part (n, K, A).

    `means` are what the laws `asked` for, within their `law_limits`. Returns the regression's
    targets, their weights, and what each clipped action adds to the variance.
    """
    targets = actions[:, None].expand_as(means).clone()
    flat = (asked != means) & ((targets - means).abs() < 3 * noise)
    trust, scatter = torch.ones_like(means), torch.zeros_like(means)
    steps, columns = side.nonzero(as_tuple=True)
    at = (steps, slice(None), columns)
    side, sigma = side[steps, columns, None], noise.T[columns]
    beyond = side * (means[at] - targets[at]) / sigma
    hazard = math.sqrt(2 / math.pi) / torch.special.erfcx(-beyond / math.sqrt(2))
    slope = (hazard + beyond).clamp(min=1e-9)
    targets[at] = means[at] + side * sigma / slope
    trust[at], scatter[at] = hazard * slope, -beyond * hazard * sigma**2
    return targets, trust * ~flat, scatter
