"""Many runs: storing each as it ends, and knowing afterwards which are missing."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from guiderail.bench.running.jobs import Finished, Job
from guiderail.bench.running.workers import Outcomes, RunFailure


@dataclass
class RunStatus:
    stored: list[Job] = field(default_factory=list)
    failed: dict[Job, RunFailure] = field(default_factory=dict)
    interrupted: bool = False

    def missing(self, jobs: Sequence[Job]) -> list[Job]:
        """Those that were stopped in flight, or never started."""
        ended = {*self.stored, *self.failed}
        return [job for job in jobs if job not in ended]


def collect(
    jobs: Sequence[Job],
    outcomes: Outcomes,
    *,
    overwrite: bool,
    ended: Callable[[Job, Finished | RunFailure], None],
) -> RunStatus:
    """A run that fails stops no other. A disk that fails stops all, as they would be lost too."""
    status = RunStatus()
    try:
        with closing(outcomes):
            for index, outcome in outcomes:
                job = jobs[index]
                if isinstance(outcome, RunFailure):
                    status.failed[job] = outcome
                    ended(job, outcome)
                    continue
                try:
                    # Another command may have stored it meanwhile.
                    if overwrite or not job.is_done():
                        job.store(outcome)
                    status.stored.append(job)
                except ValueError as error:
                    status.failed[job] = RunFailure(str(error))
                except OSError as error:
                    status.failed[job] = RunFailure(f"it could not be stored: {error}")
                    break
                ended(job, status.failed.get(job) or outcome)
    except KeyboardInterrupt:
        status.interrupted = True
    return status
