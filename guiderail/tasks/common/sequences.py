"""The one sequence that is nearest to many: the best guess at a program or a plan."""

from collections.abc import Iterator, Sequence

import numpy as np

from guiderail.arrays import Array, Ids
from guiderail.kernels import compiled

_STARTS = 4


def median_sequence(sequences: Sequence[Ids], meanings: Ids) -> tuple[Ids, float]:
    """The guess with the least mean edit distance that a search finds, and that distance.

    Against sequence i, its symbol k stands for `meanings[i, k]`. The exact problem is NP-hard, so
    this descends by single edits, from nothing and from the best few of the sequences themselves.
    """
    lengths = np.array([len(each) for each in sequences])
    padded = np.array([np.pad(each, (0, lengths.max() - len(each))) for each in sequences])
    symbols = meanings.shape[1]

    def cost(guess: tuple[int, ...]) -> float:
        return _total_distance(np.array(guess, np.int64), meanings, padded, lengths) / len(lengths)

    def descend(guess: tuple[int, ...]) -> tuple[int, ...]:
        while cost(nearer := min(_edits(guess, symbols), key=cost)) < cost(guess):
            guess = nearer
        return guess

    own = sorted({tuple(each.tolist()) for each in sequences if each.max() < symbols})
    best = min(map(descend, [(), *sorted(own, key=cost)[:_STARTS]]), key=cost)
    return np.array(best, np.int64), cost(best)


def _edits(guess: tuple[int, ...], symbols: int) -> Iterator[tuple[int, ...]]:
    for at in range(len(guess) + 1):
        yield guess[:at] + guess[at + 1 :]
        for symbol in range(symbols):
            yield (*guess[:at], symbol, *guess[at:])
            yield (*guess[:at], symbol, *guess[at + 1 :])


@compiled
def _total_distance(guess: Ids, meanings: Ids, padded: Array, lengths: Ids) -> int:
    """Levenshtein's, compiled, since the search takes millions."""
    total = 0
    for i, length in enumerate(lengths):
        row = np.arange(length + 1)
        for symbol in guess:
            meant, diagonal = meanings[i, symbol], row[0]
            row[0] += 1
            for j in range(length):
                replacing = diagonal + (padded[i, j] != meant)
                diagonal = row[j + 1]
                row[j + 1] = min(replacing, diagonal + 1, row[j] + 1)
        total += row[length]
    return total
