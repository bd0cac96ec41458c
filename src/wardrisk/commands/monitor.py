"""`monitor`: check whether the champion is still working. A breach exits 3."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from wardrisk.commands.live_source import load_champion, named_study
from wardrisk.commands.overrides import parsed, take_options
from wardrisk.errors import Refused
from wardrisk.outputs import Outputs
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.terminal import console

SHOWN = 12


@dataclass
class Options:
    at: str | None = None
    weeks: Annotated[int, Field(ge=1, le=520)] = 12


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    options = take_options(Options, given, "study", "source", "vocabulary")
    outputs = Outputs(named_study(given))

    from wardrisk.tracking.registry import Registry
    from wardrisk.tracking.ward_runs import log_monitoring
    from wardrisk.ward.extract_end import DAY, time_to_score
    from wardrisk.ward.monitoring.monitor import monitor_model
    from wardrisk.ward.monitoring.page import explanation, write_monitor_page
    from wardrisk.ward.records import extract_for
    from wardrisk.ward.safeguards import CHECKED

    with workspace_lock():
        champion = load_champion(outputs, given, options.at)
        stored, source, at = champion.stored, champion.source, champion.at
        since = at - max(timedelta(weeks=options.weeks), CHECKED) - DAY
        with extract_for(stored, source, since, outputs.spill, champion.wordings, all_codes=True) as (db, provenance):
            at = at if options.at else time_to_score(db, stored.facts.study, at)
            found = monitor_model(db, provenance, stored, champion.history, at, options.weeks)
        write_monitor_page(outputs.monitor_page, found, stored.facts)
        champion.history.add_checkup(found.checkup)
        log_monitoring(Registry(outputs), champion.run_id, stored, source, found, outputs.monitor_page)

    console.print(
        f"{outputs.study}: version {found.version} on {found.stays:,} {'SYNTHETIC ' * found.synthetic}stays up to "
        f"{at:%Y-%m-%d %H:%M}. Open {outputs.monitor_page}."
    )
    if found.breaches:
        lines = [breach.finding for breach in found.breaches[:SHOWN]]
        lines += [f"The page has {len(found.breaches) - SHOWN} more."] * (len(found.breaches) > SHOWN)
        raise Refused("Not working. Monitoring found a breach:" + "".join(f"\n  {line}" for line in lines))
    console.print(f"{found.verdict}. {explanation(found)}")
