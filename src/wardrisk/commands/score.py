"""`score at=TIME out=FILE`: list every patient in hospital, with the champion's risk or the reason for having none."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from wardrisk.commands.live_source import load_champion, named_study
from wardrisk.commands.overrides import parsed, take_options
from wardrisk.errors import InputError
from wardrisk.outputs import Outputs
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.sources.load import source_files
from wardrisk.terminal import console

if TYPE_CHECKING:
    from wardrisk.ward.ward_list import WardList

MOST_WARNINGS = 8  # printed; the list itself has them all


@dataclass
class Options:
    out: Path | None = None
    at: str | None = None

    def __post_init__(self) -> None:
        self.out = self.out and self.out.expanduser()
        if self.out and (self.out.suffix.lower() not in (".csv", ".parquet", ".html") or self.out.is_dir()):
            raise InputError(f"out is {str(self.out)!r}. Name a file that ends in .csv, .parquet or .html.")
        if self.out and any(folder.is_file() for folder in self.out.parents):
            raise InputError(f"out is {str(self.out)!r}, part of which is a file and not a folder. Name another place.")


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    options = take_options(Options, given, "study", "source", "vocabulary")
    outputs = Outputs(named_study(given))
    out = options.out or outputs.ward_list
    if out.resolve().parent == outputs.history.resolve():
        raise InputError(f"out is {str(out)!r}, which is in the history of lists. Name another place.")

    from wardrisk.ward.extract_end import DAY, time_to_score
    from wardrisk.ward.list_files import write_list
    from wardrisk.ward.records import extract_for
    from wardrisk.ward.safeguards import CHECKED
    from wardrisk.ward.scoring import score_patients

    with workspace_lock(f"score-{outputs.study}"):  # not the workspace, so that training never costs a ward its list
        champion = load_champion(outputs, given, options.at)
        stored, source, at = champion.stored, champion.source, champion.at
        if out.resolve() in [path.resolve() for path in source_files(source)]:
            raise InputError(f"out is {str(out)!r}, which is one of the extract's own files. Name another.")
        spill = outputs.spill.with_suffix(".score")
        with extract_for(stored, source, at - CHECKED - DAY, spill, champion.wordings) as (db, provenance):
            at = at if options.at else time_to_score(db, stored.facts.study, at)
            ward_list = score_patients(db, provenance, stored, champion.history, at)
        champion.history.add_list(at, ward_list.table())
        write_list(ward_list, stored, out, getattr(source, "timezone", None))

    show_list(outputs.study, ward_list, out)
    for advice in stored.advice:
        console.print(advice, style="yellow")


def show_list(study: str, ward_list: "WardList", out: Path) -> None:
    patients, at = ward_list.patients, ward_list.at
    not_scored = patients.status[patients.risk.isna()]
    console.print(
        f"{study}: scored {patients.risk.count():,} of {len(patients):,} {'SYNTHETIC ' * ward_list.synthetic}patients "
        f"at {at:%Y-%m-%d %H:%M} with version {ward_list.version}; {patients.high_risk.sum():,} are high risk, "
        f"{patients.new.sum():,} of them new. Wrote {out}."
    )
    for status, count in Counter(not_scored).most_common():
        console.print(f"  {count:,} not scored: {status}")
    warnings = Counter(words for own in patients.warnings for words in own)
    lines = [f"{count:,} marked: {words}" for words, count in warnings.most_common(MOST_WARNINGS)]
    if len(warnings) > MOST_WARNINGS:
        lines.append(f"The list has {len(warnings) - MOST_WARNINGS:,} other warnings.")
    if at - ward_list.round > (ward_list.expires - at):
        lines.append(f"These risks are from the round of {ward_list.round:%Y-%m-%d %H:%M}. Score after each round.")
    for line in filter(None, [*lines, ward_list.breach, *ward_list.notices]):
        console.print(f"  {line}", style="yellow")
