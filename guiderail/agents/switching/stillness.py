"""Steps at which a demonstration stands still: a hesitation, a long hold, or its final rest."""

from dataclasses import fields

import torch
from scipy.spatial import KDTree
from torch import Tensor

from guiderail.agents.switching.steps import Steps

_SAME = 0.05  # of a state's or an action's standard deviation
_RESTING = 1 / 6  # of the steps
_LONGEST_PAUSE, _COMMON = 0.5, 0.25  # of a demonstration, and of all steps
_NEIGHBOURS, _COMPARED = 9, 5_000  # steps
_NEAR, _HELD = 0.1, (5, 10)  # of a standard deviation, and after so many steps
_FEWEST_HELD = 15  # steps


def hesitations(steps: Steps, clipped: Tensor) -> Tensor:
    """Where the action is zero or repeats, though it seldom does in like states, (n,)."""
    actions, first = steps.actions, steps.time == 0
    still = (actions == 0).all(dim=1) | ((actions == actions.roll(1, 0)).all(dim=1) & ~first)
    run = (first | (still != still.roll(1))).cumsum(0)
    brief = run.bincount()[run] <= _LONGEST_PAUSE * steps.episode.bincount()[steps.episode]
    suspect = still & brief & ~clipped & ~_resting(steps)
    others = torch.arange(0, len(steps), len(steps) // _COMPARED + 1)
    if not suspect.any() or len(others) < _NEIGHBOURS:
        return torch.zeros_like(suspect)
    # A pause crowds its own neighbourhood, so only its first step has a vote.
    others = others[~(suspect & suspect.roll(1) & _is_rare(actions))[others]]
    seen = [steps.states[:, -1], *[steps.observations] * (steps.observations.ndim == 2)]
    places = torch.hstack(seen)
    places = places / places.std(dim=0).clamp(min=1e-30)
    nearest = KDTree(places[others]).query(places[suspect], min(_NEIGHBOURS, len(others)))[1]
    alike = (actions[others[nearest]] == actions[suspect, None]).all(dim=2)
    votes = run[suspect].bincount(alike.double().mean(dim=1) - 0.5, minlength=len(steps) + 1)
    return suspect & (votes[run] < 0)


def _is_rare(actions: Tensor) -> Tensor:
    _, kinds, counts = actions.unique(dim=0, return_inverse=True, return_counts=True)
    return counts[kinds] < _COMMON * len(actions)


def holding(steps: Steps) -> Tensor:
    """Where the state stays in one place for some steps, but for a final rest, (n,)."""
    states = steps.states[:, -1]
    near = [(states - states.roll(lag, 0)).abs() < _NEAR * states.std(dim=0) for lag in _HELD]
    ending = torch.hstack(near).all(dim=1) & (steps.time >= max(_HELD))
    return (ending | ending.roll(-max(_HELD))) & ~_resting(steps)


def thinned(steps: Steps, share: float) -> Tensor:
    """The steps outside holds, and a `share` as many within them, (n,).

    A hold shows the errors and little of the law, and would outvote the few steps of a rare mode.
    """
    held = holding(steps)
    stride = int(held.sum() / (share * (~held).sum()).clamp(min=_FEWEST_HELD)) + 1
    return ~held | (held.cumsum(0) % stride == 0)


def _ends(steps: Steps) -> Tensor:
    return torch.nonzero(steps.episode != steps.episode.roll(-1))[:, 0]


def _resting(steps: Steps) -> Tensor:
    """At rest where every demonstration ends at rest, (n,). One alone agrees with nothing."""
    states, actions, last = steps.states[:, -1], steps.actions, _ends(steps)
    there = (states - states[last].mean(dim=0)).abs() <= _SAME * states.std(dim=0)
    resting = there.all(dim=1) & (actions.abs() <= _SAME * actions.std(dim=0)).all(dim=1)
    return resting & resting[last].all()


def with_final_rest(steps: Steps) -> Steps:
    """If all demonstrations end at rest in one place, they stay there for a fair share of the time.

    A recording that stops on arrival has one step to say that the motion ends there, among
    hundreds that say to go on. Those that already stay are left as they are.
    """
    resting, last = int(_resting(steps).sum()), _ends(steps)
    missing = resting and int((_RESTING * len(steps) - resting) / (1 - _RESTING) / len(last))
    if missing <= 0:
        return steps
    rest = steps[last.repeat_interleave(missing)]
    rest.states[:] = rest.states[:, -1:].clone()
    rest.time[:] += torch.arange(1, missing + 1).repeat(len(last))
    both = Steps(
        *(torch.cat([getattr(each, f.name) for each in (steps, rest)]) for f in fields(Steps))
    )
    return both[both.episode.argsort(stable=True)]
