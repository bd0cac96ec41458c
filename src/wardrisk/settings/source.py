"""Where the records come from, and how late each kind becomes known."""

from dataclasses import dataclass, field

from wardrisk.settings.duration import duration


@dataclass
class Delays:
    """From an event to its being known, where the record gives no `result_time`."""

    labs: str = "2h"
    vitals: str = "0h"
    microbiology: str = "24h"
    medications: str = "0h"
    procedures: str = "0h"
    braden: str = "0h"
    wounds: str = "0h"
    coding: str = "7d"  # from discharge to the billing codes

    def __post_init__(self) -> None:
        for table, delay in vars(self).items():
            duration(delay, f"source.delays.{table}")


@dataclass(kw_only=True)
class Source:
    name: str
    delays: Delays = field(default_factory=Delays)


@dataclass(kw_only=True)
class FileSource(Source):
    path: str
    columns: dict[str, dict[str, str]] = field(default_factory=dict)  # table -> our column -> the site's header
