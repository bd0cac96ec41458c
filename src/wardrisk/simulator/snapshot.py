"""The records as they stand when the extract is pulled, with identifiers and calendar times."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wardrisk.settings.duration import duration
from wardrisk.settings.simulator import Simulator
from wardrisk.simulator.wards import timeline
from wardrisk.sources.schema import SYNTHETIC_PREFIX

_BEGINS = {"admissions": "admit_time", "locations": "start_time"}
_WITH_PATIENT = ("admissions", "labs", "vitals", "microbiology")


class Snapshot:
    def __init__(self, stays: np.recarray, settings: Simulator) -> None:
        self.until = settings.minutes_to("until")
        self.opening = np.datetime64(settings.opening, "s")
        self.patient = stays.patient.copy()
        self.coded = stays.discharge + int(duration(settings.delays.coding).total_seconds() // 60)
        admitted = stays.admit <= self.until
        self.admission_ids = _identifiers("A", admitted.sum())
        self.patient_ids = _identifiers("P", self.patient[admitted].max(initial=-1) + 1)

    def pull(self, name: str, *parts: pa.Table) -> pa.Table:
        """Return the rows that exist by now, in order of stay and time. A time that is still to come is left empty."""
        table = pa.concat_tables(parts)
        order = self._existing(name, table)
        stay = table["stay"].to_numpy()[order]
        columns = {"admission_id": pa.DictionaryArray.from_arrays(stay, self.admission_ids)}
        if name in _WITH_PATIENT:
            columns["patient_id"] = pa.DictionaryArray.from_arrays(self.patient[stay], self.patient_ids)
        for key in table.column_names[1:]:
            values = table[key].take(order).combine_chunks()
            columns[key] = self._calendar(values) if key.endswith("time") else values
        if name == "microbiology":
            result = columns["result"]
            known = pc.if_else(columns["result_time"].is_valid(), result.indices, None)
            columns["result"] = pa.DictionaryArray.from_arrays(known, result.dictionary)
        return pa.table(columns)

    def _existing(self, name: str, table: pa.Table) -> np.ndarray:
        stay = table["stay"].to_numpy()
        if name == "diagnoses":
            time = self.coded[stay]
        elif name == "procedures":
            time = pc.coalesce(table["time"], pa.array(self.coded[stay])).to_numpy()
        else:
            time = table[_BEGINS.get(name, "time")].to_numpy()
        exists = (table["result_time"].to_numpy() if name == "labs" else time) <= self.until
        order = np.argsort(timeline(stay, time), kind="stable").astype(np.int32)
        return order[exists[order]]

    def _calendar(self, minutes: pa.Array) -> pa.Array:
        known = minutes.fill_null(self.until + 1).to_numpy()
        seconds = known * np.int64(60)
        seconds += self.opening.astype(np.int64)
        return pa.array(seconds, pa.timestamp("s"), mask=known > self.until)


def _identifiers(kind: str, count: int) -> pa.Array:
    return pa.array([f"{SYNTHETIC_PREFIX}{kind}{number:07}" for number in range(1, count + 1)], pa.string())
