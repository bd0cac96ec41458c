"""Where the records come from, and how late each kind becomes known."""

import io
from dataclasses import dataclass, field
from zoneinfo import available_timezones

from wardrisk.errors import InputError
from wardrisk.settings.database_url import has_password_keyword, is_database_url, without_secrets
from wardrisk.settings.duration import duration

MAX_LOSS = 0.05  # the share of a table's rows that may be impossible before the run stops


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
    events: str = "0h"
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
    path: str  # a folder, or a database's URL
    columns: dict[str, dict[str, str]] = field(default_factory=dict)  # table -> our column -> the site's header
    date_order: str | None = None  # day_first or month_first, where the dates themselves do not show it
    decimal: str | None = None  # point or comma, where the numbers themselves do not show it
    encoding: str = "utf-8"
    timezone: str | None = None  # the hospital's, to which times with an offset are converted
    shifted_dates: bool = False  # each patient's dates were moved by an amount of their own
    max_loss: float = MAX_LOSS
    module: str | None = None  # a site's own Python module that reads this source
    schemas: list[str] = field(default_factory=list)  # where a database keeps the tables, if not in its default schema
    snapshot: str | None = None  # any label. A study reads its database again when this changes

    def __post_init__(self) -> None:
        if is_database_url(self.path):
            self.path = without_secrets(self.path)
        if has_password_keyword(self.path):
            raise InputError("source.path is a connection string. Write a URL, like postgresql://USER@HOST/DATABASE.")
        if self.date_order not in (None, "day_first", "month_first"):
            raise InputError(f"source.date_order is {self.date_order!r}. Write day_first or month_first.")
        if self.decimal not in (None, "point", "comma"):
            raise InputError(f"source.decimal is {self.decimal!r}. Write point or comma.")
        if self.timezone is not None and self.timezone not in available_timezones():
            raise InputError(f"source.timezone is {self.timezone!r}. Write a zone's name, such as America/Chicago.")
        if not 0 <= self.max_loss <= 1:
            raise InputError(f"source.max_loss is {self.max_loss}. Write a share from 0 to 1, such as 0.1.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise InputError(f"source.encoding is {self.encoding!r}. Write a name such as cp1252 or utf-16.") from None
