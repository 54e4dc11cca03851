"""Cutting's speed over its bare physics, as ratios within one run. Exits non-zero on a miss."""

from statistics import median

import typer
from comparing import CORES, compare, vector_and_bare


def main(rounds: int = 3) -> None:
    rates, rows = {}, []
    for threads in sorted({1, CORES}):
        measured = [vector_and_bare("guiderail/Cut-v0", threads) for _ in range(rounds)]
        for name, each in zip(("ours", "bare"), zip(*measured, strict=True), strict=True):
            rates[f"{name}/{threads}"] = median(each)
        label = f"256 environments, {threads} thread(s)"
        rows.append((label, f"ours/{threads}", "bare Batch.step", f"bare/{threads}", 0.5))
    raise typer.Exit(not compare(rates, rows))


if __name__ == "__main__":
    typer.run(main)
