"""The size, seed and calendar of the synthetic hospital."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from wardrisk.errors import InputError
from wardrisk.settings.duration import moment
from wardrisk.settings.source import Source

MAX_ADMISSIONS = 1_000_000
MAX_ADMISSIONS_A_DAY = 1_500  # the year before `start` is simulated too, so the daily rate bounds memory as well


@dataclass(kw_only=True)
class Simulator(Source):
    name: str = "simulator"
    admissions: int = 75_000  # over all `days`, whatever `until` is
    seed: int = 0
    start: str = "2024-01-01"
    days: int = 731
    until: str | None = None  # when the extract is pulled; by default at the end of the last day
    outbreak_from: str | None = None
    outbreak_factor: float = 2.0  # multiplies the infection hazard from `outbreak_from`

    def __post_init__(self) -> None:
        self._check("days", 7, 7_305)
        self._check("admissions", 1, MAX_ADMISSIONS)
        self._check("seed", 0, 2**63 - 1)
        self._check("outbreak_factor", 1, 10)
        if self.admissions > MAX_ADMISSIONS_A_DAY * self.days:
            raise InputError(
                f"source.admissions is {self.admissions:,} in {self.days} days, over the limit of "
                f"{MAX_ADMISSIONS_A_DAY:,} a day. Lower it, or raise source.days."
            )
        opening = self.opening
        for key in ("until", "outbreak_from"):
            if not 0 <= self.minutes_to(key) <= self.days * 1440:
                raise InputError(
                    f"source.{key} is {getattr(self, key)!r}, outside the simulated period. Choose a time from "
                    f"{opening} to {opening + timedelta(self.days)}, or change source.start or source.days."
                )

    @property
    def opening(self) -> datetime:
        return _time(self.start, "start")

    def minutes_to(self, key: str) -> int:
        """From the start to the time in the setting `key`, or to the end of the last day if that is not set."""
        text = getattr(self, key)
        return self.days * 1440 if text is None else (_time(text, key) - self.opening) // timedelta(minutes=1)

    def _check(self, key: str, low: int, high: int) -> None:
        if not low <= getattr(self, key) <= high:
            raise InputError(f"source.{key} is {getattr(self, key)}. Choose a number from {low:,} to {high:,}.")


def _time(text: str, key: str) -> datetime:
    return moment(text, f"source.{key}").replace(second=0, microsecond=0)
