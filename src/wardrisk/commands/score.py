"""`score at=TIME out=FILE`: the champion's risk for every eligible patient in hospital."""

from dataclasses import dataclass
from pathlib import Path

from wardrisk.commands.live_source import models_source, named_study, time_asked, use_delays
from wardrisk.commands.overrides import Overrides, parsed, take_options
from wardrisk.errors import InputError
from wardrisk.outputs import Outputs
from wardrisk.pipeline.workspace import holding
from wardrisk.sources.load import source_files
from wardrisk.terminal import console


@dataclass
class Options:
    out: Path | None = None
    at: str | None = None

    def __post_init__(self) -> None:
        if self.out and (self.out.suffix.lower() not in (".csv", ".parquet", ".html") or self.out.is_dir()):
            raise InputError(f"out is {str(self.out)!r}. Name a file that ends in .csv, .parquet or .html.")


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    score(given, take_options(Options, given, "study", "source"))


def score(given: Overrides, options: Options) -> Path:
    name = named_study(given)
    outputs = Outputs(name)
    out = options.out.expanduser() if options.out else outputs.scores / "ward-list.html"
    if any(folder.is_file() for folder in out.parents):
        raise InputError(f"out is {str(out)!r}, part of which is a file and not a folder. Name another place.")

    from wardrisk.tracking.registry import Registry
    from wardrisk.ward.lists import write_scores
    from wardrisk.ward.records import extract_for
    from wardrisk.ward.safeguards import DAY, SPARSE_WINDOW, latest_time_to_score
    from wardrisk.ward.scoring import score_patients

    with holding(f"score-{name}"):  # not the workspace, so that training never costs a ward its list
        registry = Registry(outputs)
        version = registry.version()
        stored = registry.load_usable(version.run_id)
        source = models_source(registry.config(version.run_id)["source"], given)
        at = time_asked(options.at, source)
        if out.resolve() in [path.resolve() for path in source_files(source)]:
            raise InputError(f"out is {str(out)!r}, which is one of the extract's own files. Name another.")
        use_delays(source, stored.facts.delays, given)
        with extract_for(stored, source, at - SPARSE_WINDOW - DAY, outputs.spill.with_suffix(".score")) as (
            db,
            provenance,
        ):
            at = at if options.at else latest_time_to_score(db, stored, at)
            scores = score_patients(db, provenance, stored, version.number, at)
        write_scores(scores, stored.facts, outputs.history / f"{at:%Y-%m-%dT%H%M%S}-v{version.number}.parquet")
        write_scores(scores, stored.facts, out)

    patients = scores.patients
    console.print(
        f"{name}: scored {len(patients):,} {'SYNTHETIC ' * scores.synthetic}patients at {at:%Y-%m-%d %H:%M} "
        f"with version {version.number}; {patients.high_risk.sum():,} are high risk. Wrote {out}."
    )
    for reason, count in scores.not_scored.items():
        console.print(f"  {count:,} not scored: {reason}")
    for rule, count in scores.set_aside.items():
        console.print(f"  {count:,} admission(s) in the extract set aside, so not scored even if in hospital: {rule}")
    for kind, count in scores.new_names.items():
        console.print(f"  new since training, and so not counted in any risk: {kind} ({count:,})")
    return out
