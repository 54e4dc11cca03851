"""The shortest program for a sequence of symbols, by description length.

A program's length is `routines.size`. Each symbol of the sequence that it contradicts, adds or
leaves out costs `edit_cost` more.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from guiderail.agents.programs.program import Program
from guiderail.arrays import Floats, Ids
from guiderail.envs.inspection.routines import Block, Goal, Loop, Palindrome

MAX_SYMBOLS = 400
EDIT_COST = 4.5
"""With less, more deliberate exceptions are taken for slips, and hardly more slips are mended."""
_LONGEST_MENDED = 40  # symbols in the lap of a loop that may have slips


def induce(
    sequence: Iterable[Goal], edit_cost: float = EDIT_COST, doubtful: ArrayLike = True
) -> Program:
    """It corrects only symbols that are `doubtful`, and adds one only beside those.

    That has a flag for each symbol, or one for all. With none, or with an infinite `edit_cost`, the
    program expands to exactly `sequence`.
    """
    return Program.of(shortest(sequence, edit_cost, doubtful))


def shortest(
    sequence: Iterable[Goal], edit_cost: float = EDIT_COST, doubtful: ArrayLike = True
) -> Block:
    given = [each.item() if isinstance(each, np.generic) else each for each in sequence]
    if odd := [each for each in given if type(each) not in (int, str)]:
        raise ValueError(f"a symbol is a whole number or a name, not {odd[0]!r}")
    if not 1 <= len(given) <= MAX_SYMBOLS:
        raise ValueError(f"a sequence must have 1 to {MAX_SYMBOLS} symbols, got {len(given):,}")
    if not edit_cost >= 1:
        raise ValueError(f"edit_cost must be at least 1, got {edit_cost}")
    if (flags := np.asarray(doubtful)).dtype != bool or flags.shape not in ((), (len(given),)):
        raise ValueError(f"doubtful must be True, False, or {len(given)} of those")
    names = list(dict.fromkeys(given))
    symbols = np.array([names.index(each) for each in given])
    if np.isfinite(costs := np.where(flags, np.full(len(given), edit_cost), np.inf)).any():
        symbols = _mended(symbols, costs)
    return _block([names[each] for each in symbols], _sizes(symbols), 0, len(symbols))


def _sizes(symbols: Ids) -> Floats:
    """[i, j] is the size of the shortest program for exactly symbols[i:j]."""
    count = len(symbols)
    sizes = np.full((count + 1, count + 1), np.inf)
    sizes[np.arange(count), np.arange(count) + 1] = 1
    mirrored = np.ones(count, bool)  # by the middle, at the present odd length
    for length in range(2, count + 1):
        starts = np.arange(count - length + 1)
        stops, cuts = starts + length, starts[:, None] + np.arange(1, length)
        best = np.min(sizes[starts[:, None], cuts] + sizes[cuts, stops[:, None]], axis=1)
        for lap in _laps(length):
            slips = np.cumulative_sum(symbols[lap:] != symbols[:-lap], include_initial=True)
            looped = np.minimum(best, 1 + sizes[starts, starts + lap])
            best = np.where(slips[stops - lap] == slips[starts], looped, best)
        if length % 2:
            middles = starts + length // 2
            mirrored[middles] &= symbols[starts] == symbols[stops - 1]
            best = np.where(mirrored[middles], np.minimum(best, 2 + length // 2), best)
        sizes[starts, stops] = best
    return sizes


def _laps(length: int) -> list[int]:
    return [lap for lap in range(1, length // 2 + 1) if length % lap == 0]


def _block(goals: list[Goal], sizes: Floats, start: int, stop: int) -> Block:
    """A program of the size in the table. Of equals it takes the plainest, with loops first."""
    part, size = goals[start:stop], sizes[start, stop]
    if size == len(part):
        return tuple(part)
    for lap in _laps(len(part)):
        if part[lap:] == part[:-lap] and size == 1 + sizes[start, start + lap]:
            return (Loop(len(part) // lap, _block(goals, sizes, start, start + lap)),)
    if len(part) % 2 and part == part[::-1] and size == 2 + len(part) // 2:
        return (Palindrome(tuple(part[: len(part) // 2 + 1])),)
    cuts = [cut for cut in range(start + 1, stop) if sizes[start, cut] + sizes[cut, stop] == size]
    cut = max(cuts, key=lambda cut: (cut - start - sizes[start, cut], -cut))
    return _block(goals, sizes, start, cut) + _block(goals, sizes, cut, stop)


def _mended(symbols: Ids, costs: Floats) -> Ids:
    """The nearby sequence of the least description length, at these costs of an edit.

    It is made of stretches that are kept as they are, and of loops with slips. Every stretch of
    the sequence is a candidate for a lap, and all are followed at once: a state is a place in one.
    """
    count, sizes = len(symbols), _sizes(symbols)
    laps = {
        tuple(symbols[start : start + length].tolist()): 1 + sizes[start, start + length]
        for length in range(1, min(_LONGEST_MENDED, count // 2 + 1, count) + 1)
        for start in range(count - length + 1)
    }
    bodies, entry = list(laps), np.array(list(laps.values()))
    lengths, expected = np.array(list(map(len, bodies))), np.concatenate(bodies)
    firsts = np.cumsum(lengths) - lengths
    before = np.arange(len(expected)) - 1
    before[firsts] += lengths

    # The rows of a state: its cost, where its loop began, and how many symbols that has made.
    states = np.zeros((3, len(expected)), np.float32)
    states[0] = np.inf
    best, mended = np.zeros(count + 1), [symbols[:0]]

    def improve(candidates: Floats, at: Ids | slice = slice(None)) -> None:
        states[:, at] = np.where(candidates[0] < states[0, at], candidates, states[:, at])

    def advanced(cost: float | Floats) -> Floats:
        moved = states.copy()
        moved[0] += cost
        moved[2] += 1
        return moved[:, before]

    for place, (symbol, edit_cost) in enumerate(zip(symbols, costs, strict=True)):
        improve(np.stack([best[place] + entry, place + 0 * entry, 0 * entry]), firsts)
        improve(advanced(edit_cost))  # a symbol is missing
        matched = advanced(np.where(expected != symbol, edit_cost, 0))
        states[0] += edit_cost  # this one is extra
        improve(matched)
        improve(advanced(edit_cost))

        kept = best[: place + 1] + sizes[: place + 1, place + 1]
        start, lap = kept.argmin(), states[0, firsts].argmin()
        looped, began, made = states[:, firsts[lap]]
        best[place + 1] = min(kept[start], looped)
        if looped < kept[start]:
            mended.append(np.r_[mended[int(began)], np.resize(bodies[lap], int(made))])
        else:
            mended.append(np.r_[mended[start], symbols[start : place + 1]])
    return mended[-1]
