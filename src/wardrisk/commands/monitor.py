"""`monitor`: drift and, as outcomes arrive, performance. A breach exits 3."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from wardrisk.commands.live_source import models_source, named_study, time_asked, use_delays
from wardrisk.commands.overrides import parsed, take_options
from wardrisk.errors import Refused
from wardrisk.outputs import Outputs
from wardrisk.pipeline.workspace import holding
from wardrisk.terminal import console

SHOWN = 12


@dataclass
class Options:
    at: str | None = None
    weeks: Annotated[int, Field(ge=1, le=520)] = 12


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    options = take_options(Options, given, "study", "source")
    name = named_study(given)
    outputs = Outputs(name)

    from wardrisk.tracking.registry import Registry
    from wardrisk.tracking.ward_runs import log_monitoring
    from wardrisk.ward.monitor_page import write_monitor_page
    from wardrisk.ward.monitoring import monitor_model
    from wardrisk.ward.records import extract_for
    from wardrisk.ward.safeguards import latest_time_to_score

    with holding():
        registry = Registry(outputs)
        version = registry.version()
        stored = registry.load_usable(version.run_id)
        source = models_source(registry.config(version.run_id)["source"], given)
        at = time_asked(options.at, source)
        use_delays(source, stored.facts.delays, given)
        since = at - timedelta(weeks=options.weeks + 3)
        with extract_for(stored, source, since, outputs.spill) as (db, provenance):
            at = at if options.at else latest_time_to_score(db, stored, at)
            found = monitor_model(db, provenance, stored, version.number, at, options.weeks, outputs.history)
        write_monitor_page(outputs.monitor_page, found, stored.facts)
        log_monitoring(registry, version.run_id, stored, source, found, outputs.monitor_page)

    console.print(
        f"{name}: version {version.number} on {found.weeks.stays.sum():,} {'SYNTHETIC ' * found.synthetic}stays up to "
        f"{at:%Y-%m-%d %H:%M}. Open {outputs.monitor_page}."
    )
    if found.breaches:
        more = [f"... and {len(found.breaches) - SHOWN} more"] * (len(found.breaches) > SHOWN)
        raise Refused("Monitoring found a breach:" + "".join(f"\n  {line}" for line in found.breaches[:SHOWN] + more))
    console.print("No breach." if found.performance else "No breach. Too few outcomes are in to judge performance.")
