"""The jobs of a study's last sweep. Only the last job's outputs are left, but `promote` chooses among them all."""

from dataclasses import dataclass

from wardrisk.files import read_typed, write_json
from wardrisk.outputs import Outputs
from wardrisk.pipeline.versions import data_hashes, fingerprint
from wardrisk.training.summary import Training


@dataclass(frozen=True)
class SweepJob:
    study: str
    words: list[str]  # its overrides
    fingerprint: str  # by which its MLflow runs are found
    rows: list[str]  # the hashes of its cohort and split
    best: str | None  # its best model that can be promoted


def sweep_job(outputs: Outputs, words: list[str]) -> SweepJob:
    """Describe the job whose outputs are in place."""
    trained, hashes = fingerprint(outputs, "train"), data_hashes(outputs)
    training = read_typed(outputs.training, Training)
    best = training.best if any(fit.stored for fit in training.models.values()) else None
    return SweepJob(outputs.study, words, trained, [hashes["cohort"], hashes["split"]], best)


def record_sweep(outputs: Outputs, jobs: list[SweepJob]) -> None:
    write_json(outputs.scratch / "sweep.json", [job for job in jobs if job.study == outputs.study])


def last_jobs(outputs: Outputs) -> list[SweepJob]:
    """Return the job that was trained last, at the end of its sweep if it had one."""
    path, current = outputs.scratch / "sweep.json", sweep_job(outputs, [])
    jobs = read_typed(path, list[SweepJob]) if path.exists() else []
    return jobs if jobs and jobs[-1].fingerprint == current.fingerprint else [current]
