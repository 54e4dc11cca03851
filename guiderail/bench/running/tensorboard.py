"""A run's figures as TensorBoard files, while it trains."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from guiderail.bench.running.counter import Listener


@contextmanager
def logging_to(folder: Path | None) -> Iterator[Listener]:
    if folder is None:
        yield lambda *_: None
        return
    from torch.utils.tensorboard import SummaryWriter  # slow to import

    # TensorBoard then hides what an earlier try of this run wrote.
    with SummaryWriter(str(folder), purge_step=0, flush_secs=10) as writer:

        def write(steps: int, scalars: Mapping[str, float]) -> None:
            for name, value in scalars.items():
                writer.add_scalar(name, value, steps)

        yield write
