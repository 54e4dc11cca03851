"""Many runs: storing each as it ends, and knowing afterwards which are missing."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from guiderail.bench.jobs import Finished, Job
from guiderail.bench.workers import Failure, Outcomes


@dataclass
class Ledger:
    stored: list[Job] = field(default_factory=list)
    failed: dict[Job, Failure] = field(default_factory=dict)
    interrupted: bool = False

    def missing(self, jobs: Sequence[Job]) -> list[Job]:
        """Those that were stopped in flight, or never started."""
        ended = {*self.stored, *self.failed}
        return [job for job in jobs if job not in ended]


def collect(
    outcomes: Outcomes, *, overwrite: bool, ended: Callable[[Job, Finished | Failure], None]
) -> Ledger:
    """A run that fails stops no other. A disk that fails stops all, as they would be lost too."""
    ledger = Ledger()
    try:
        with closing(outcomes):
            for job, outcome in outcomes:
                if isinstance(outcome, Failure):
                    ledger.failed[job] = outcome
                    ended(job, outcome)
                    continue
                try:
                    # Another command may have stored it meanwhile.
                    if overwrite or not job.is_done():
                        job.store(outcome)
                    ledger.stored.append(job)
                except ValueError as error:
                    ledger.failed[job] = Failure(str(error))
                except OSError as error:
                    ledger.failed[job] = Failure(f"it could not be stored: {error}")
                    break
                ended(job, ledger.failed.get(job, outcome))
    except KeyboardInterrupt:
        ledger.interrupted = True
    return ledger
