"""The plan that some demonstrations have in common."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise, product
from typing import Any, NamedTuple, cast

import numpy as np
from scipy.optimize import linear_sum_assignment

from guiderail.agents.relations.embedding import Perception, Relations
from guiderail.agents.relations.segmentation import what_moves
from guiderail.arrays import Array, Floats, Ids, Tree
from guiderail.envs.arrange.hand import NOTHING
from guiderail.envs.arrange.plans import Step, in_words
from guiderail.envs.arranging.words import GOALS, RELATIONS, label_of

MAX_DEMONSTRATIONS, MAX_CHANGES = 1000, 300
_QUORUM = 5  # from so many demonstrations on, a quarter may lack the plan
_HESITATION, _SETTLING = 3, 8  # frames
_GOAL_WORTH = 20  # other changes


class Change(NamedTuple):
    """A word that came to hold between the object that was moving and another."""

    frame: int
    move: range
    """The frames from the pick to the place."""
    subject: int
    word: str
    target: int


class Account(NamedTuple):
    """What happened in one demonstration."""

    names: list[list[str]]
    """For each object, the names that no other in the scene has, the best first."""
    changes: list[Change]


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    """Empty if the demonstrations share none."""
    evidence: tuple[tuple[Change, ...] | None, ...]
    """For each demonstration, the change that each step is; or None if it was outvoted."""

    def __str__(self) -> str:
        if not self.steps:
            count = len(self.evidence)
            if count == 1:
                return "The demonstration shows no plan: no relation changes in it."
            return f"The {count} demonstrations share no plan: no change is common to them."
        odd = [str(number) for number, shown in enumerate(self.evidence) if shown is None]
        return in_words(self.steps) + f" (but not in demonstration {', '.join(odd)})" * bool(odd)


def infer_plan(relations: Relations, demonstrations: Sequence[Tree]) -> Plan:
    """From episodes, or from their observations alone: each a video of one scene."""
    if not 1 <= len(demonstrations) <= MAX_DEMONSTRATIONS:
        raise ValueError(
            f"there must be 1 to {MAX_DEMONSTRATIONS:,} demonstrations, got {len(demonstrations):,}"
        )
    videos = (getattr(each, "observations", each) for each in demonstrations)
    return common_plan([account_of(relations, relations.perceive(video)) for video in videos])


def account_of(relations: Relations, seen: Perception) -> Account:
    names: list[list[str]] = [[] for _ in seen.visible[0]]
    words, misfits = relations.concepts.words, {}
    for concept, entry in relations.concepts.entries.items():
        # Over the whole video, since an object that is partly hidden may be misread.
        misfits[concept] = [
            np.median(entry.misfits(features[shown]), axis=0) if shown.any() else None
            for features, shown in zip(
                seen.objects.features.swapaxes(0, 1), seen.visible.T, strict=True
            )
        ]
        for number, slot in bearers(misfits[concept]).items():
            names[slot].append(words[concept][number])
    if {"size", "shape"} <= words.keys():
        # Two small things may look alike, so each gets a name of its own that fits it best.
        both = list(map(" ".join, product(words["size"], words["shape"])))
        pairs = enumerate(zip(misfits["size"], misfits["shape"], strict=True))
        apart = {
            k: np.add.outer(*cast(Any, each)).ravel() for k, each in pairs if each[0] is not None
        }
        for row, number in zip(
            *linear_sum_assignment(np.reshape([*apart.values()], (-1, len(both)))), strict=True
        ):
            own = names[list(apart)[row]]
            # A size alone is seldom what a plan means.
            own.insert(len(own) - bool(set(own) & set(words["size"])), both[number])
    return Account(names, changes_in(seen.labels, _bridged(what_moves(seen))))


def bearers(misfits: Sequence[Floats | None]) -> dict[int, int]:
    """The object that each word singles out, from how far each is from every word.

    One that is in doubt still gets its nearest word if no other wants it: an object that stands
    still is doubted for a whole video, and would otherwise take its steps out of the plan.
    """
    claims: dict[int, list[tuple[bool, int]]] = defaultdict(list)
    for slot, own in enumerate(misfits):
        if own is not None:
            claims[int(own.argmin())].append((bool(own.min() <= 1), slot))
    left = {k: [s for sure, s in own if sure] or [s for _, s in own] for k, own in claims.items()}
    return {number: slots[0] for number, slots in left.items() if len(slots) == 1}


def changes_in(labels: Array, movers: Ids) -> list[Change]:
    """A word counts when it is not the last that was sure, so doubt in between changes nothing."""
    last, changes, frame = labels[0].copy(), [], 0
    for mover, run in groupby(movers.tolist()):
        move = range(frame, (frame := frame + len(list(run))) + 1)
        if mover == NOTHING:
            continue
        for now in move[1:]:
            new = (labels[now, mover] != 0) & (labels[now, mover] != last[mover])
            for target, relation in np.argwhere(new).tolist():
                word = RELATIONS[relation][int(labels[now, mover, target, relation] < 0)]
                changes.append(Change(now, move, mover, word, target))
            for pairs in (np.s_[mover], np.s_[:, mover]):
                last[pairs] = np.where(labels[now][pairs] != 0, labels[now][pairs], last[pairs])
        # The last millimetres of a move may be lost in noise, or seem to be its target's.
        still = np.logical_and.accumulate(movers[frame:][:_SETTLING] != mover)
        for word, target in product(GOALS, range(labels.shape[1])):
            relation = label_of(word)[0]
            after = labels[frame + 1 :][: still.sum(), mover, target, relation]
            if (after > 0).any() and last[mover, target, relation] <= 0:
                changes.append(Change(frame, move, mover, word, target))
                last[mover, target, relation] = 1
    if len(changes) > MAX_CHANGES:
        raise ValueError(f"a demonstration may show {MAX_CHANGES:,} changes, not {len(changes):,}")
    return changes


def _bridged(movers: Ids) -> Ids:
    """A short halt between two moves of one object is a hesitation in one move."""
    movers, moving = movers.copy(), np.flatnonzero(movers != NOTHING)
    for before, after in pairwise(moving.tolist()):
        if after - before <= _HESITATION + 1 and movers[before] == movers[after]:
            movers[before:after] = movers[before]
    return movers


def common_plan(accounts: Sequence[Account]) -> Plan:
    """The longest sequence of changes in all of them, in which each move has a single target.

    A move that ends on, in or facing its target is then cut to that goal.
    """
    spare = len(accounts) // 4 if len(accounts) >= _QUORUM else 0

    @cache
    def following(number: int, after: int) -> dict[Step, int]:
        """Where each step next comes in one account, once the change `after` has been used."""
        (names, changes), found = accounts[number], dict[Step, int]()
        for index in range(after + 1, len(changes)):
            change = changes[index]
            if (
                after < 0
                or change.move != changes[after].move
                or change.target == changes[after].target
            ):
                for subject, target in product(names[change.subject], names[change.target]):
                    found.setdefault(Step(subject, change.word, target), index)
        return found

    @cache
    def best(used: tuple[int | None, ...]) -> tuple[float, tuple[tuple[Step, tuple], ...]]:
        options = [{} if at is None else following(number, at) for number, at in enumerate(used)]
        result: tuple[float, tuple] = (0.0, ())
        for step, votes in Counter(step for each in options for step in each).items():
            if votes >= len(accounts) - spare:
                worth, rest = best(ahead := tuple(each.get(step) for each in options))
                worth += (_GOAL_WORTH if step.word in GOALS else 1) * votes
                if worth > result[0]:
                    result = (worth, ((step, ahead), *rest))
        return result

    path = best((-1,) * len(accounts))[1]
    shown = {
        n: [account.changes[at[n]] for _, at in path]
        for n, account in enumerate(accounts)
        if path and path[-1][1][n] is not None
    }
    kept = [i for move in _moves(list(shown.values())) for i in _point(move, shown, accounts)]
    evidence = (
        tuple(shown[n][i] for i in kept) if n in shown else None for n in range(len(accounts))
    )
    return Plan(tuple(path[i][0] for i in kept), tuple(evidence))


def _moves(shown: list[list[Change]]) -> list[Ids]:
    """The steps of each move. Two are of one if they are in most demonstrations."""
    if not shown:
        return []
    joined = np.mean([[a.move == b.move for a, b in pairwise(s)] for s in shown], axis=0) > 0.5
    return np.split(np.arange(len(shown[0])), np.flatnonzero(~joined) + 1)


def _point(move: Ids, shown: dict[int, list[Change]], accounts: Sequence[Account]) -> list[int]:
    """Which of a move's steps are more than a means to an end."""
    changes = [next(iter(shown.values()))[i] for i in move]
    goals, said = _standing(changes), [c.word for c in changes if c.word in GOALS]
    # What goes into a bowl may seem to be on it, as it passes the rim.
    if goals and (len(said) == 1 or (set(said) == {"on", "in"} and len(said) == 2)):
        return [move[changes.index(min(goals, key=lambda goal: goal.word != "in"))]]
    whole = [
        [c for c in accounts[n].changes if c.move == s[move[-1]].move] for n, s in shown.items()
    ]
    ends_differ = not goals and np.mean([bool(_standing(each)) for each in whole]) > 0.5
    # Whatever is carried is above everything else.
    return [] if ends_differ or {c.word for c in changes} == {"above"} else list(move)


def _standing(changes: list[Change]) -> list[Change]:
    """The goals that no later change undoes."""
    last = {(change.target, label_of(change.word)[0]): change for change in changes}
    return [change for change in last.values() if change.word in GOALS]
