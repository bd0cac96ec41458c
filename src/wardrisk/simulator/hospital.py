"""Simulates a hospital: its input tables, and the true risks that no model may see."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from wardrisk.errors import InputError
from wardrisk.files import replacing
from wardrisk.settings.simulator import Simulator
from wardrisk.simulator import infection, orders, specimens, ulcers, wards
from wardrisk.simulator.course import draw_course
from wardrisk.simulator.draws import DAY, HOUR
from wardrisk.simulator.measurements import chart_measurements
from wardrisk.simulator.snapshot import Snapshot
from wardrisk.simulator.stays import chart_admissions, chart_deaths, draw_stays
from wardrisk.simulator.truth import true_risks
from wardrisk.sources.schema import SYNTHETIC_PREFIX


@dataclass
class Hospital:
    tables: dict[str, pa.Table]
    true_risks: pa.Table  # admission_id, outcome, time, risk

    def write(self, folder: Path) -> None:
        """Write one CSV file a table, and the true risks in `truth/`, where no source looks."""
        tables = {**self.tables, "truth/true_risks": self.true_risks}
        files = {Path(folder, f"{name}.csv"): table for name, table in tables.items()}
        options = csv.WriteOptions(batch_size=65_536, quoting_style="none", quoting_header="none")
        try:
            for path, table in files.items():
                if path.exists() and not _simulated(path, table.column_names):
                    raise InputError(f"{path} exists and is not simulated, so nothing was written. Use another folder.")
            for path, table in files.items():
                with replacing(path) as scratch:
                    csv.write_csv(table, scratch, options)
        except OSError as error:
            raise InputError(f"Cannot write the hospital to {folder}: {error.strerror}. Use another folder.") from error


def _simulated(path: Path, columns: list[str]) -> bool:
    """Whether a file is one that `write` made, going by its first row or, if it has none, by its header."""
    with path.open(encoding="utf-8", errors="replace") as file:
        header, row = file.readline(), file.readline()
    return row.lstrip('"').startswith(SYNTHETIC_PREFIX) if row else header.strip() == ",".join(columns)


def simulate(settings: Simulator) -> Hospital:
    rng = np.random.default_rng(settings.seed)
    # The outbreak changes how many numbers the infections draw, so they have a stream of their own.
    (contagion,) = rng.spawn(1)
    end = settings.days * DAY

    stays, chronic = draw_stays(rng, settings.admissions, end)
    locations, units = wards.draw_locations(rng, stays, settings.admissions, end)
    course = draw_course(rng, stays, chronic, wards.cut_into_days(stays, locations))

    susceptible = infection.susceptibility(rng, course)
    infections = infection.draw_infections(contagion, course, susceptible, settings)
    cdiff = specimens.chart_infections(rng, course, susceptible, infections.first_events)
    immobility = ulcers.draw_immobility(rng, course)
    injuries, ulcer = ulcers.draw_ulcers(rng, course, immobility)

    pull = Snapshot(stays, settings).pull
    # The largest tables come first, while there is most room for their working copies.
    tables = {name: pull(name, chart_measurements(rng, course, name)) for name in ("labs", "vitals")}
    tables["medications"] = pull("medications", orders.chart_medications(rng, course), cdiff["medications"])
    coded = [orders.chart_diagnoses(rng, course), ulcer["diagnoses"], cdiff["diagnoses"]]
    tables |= {
        "diagnoses": pull("diagnoses", orders.rank_diagnoses(coded)),
        "procedures": pull("procedures", orders.chart_procedures(rng, course)),
        "admissions": pull("admissions", chart_admissions(stays)),
        "locations": pull("locations", wards.chart_locations(locations, units)),
        "braden": pull("braden", ulcers.chart_braden(rng, course, immobility)),
        "events": pull("events", chart_deaths(stays)),
        "wounds": pull("wounds", ulcer["wounds"]),
        "microbiology": pull("microbiology", specimens.chart_cultures(rng, course), cdiff["microbiology"]),
    }
    opening_clock = settings.opening.hour * HOUR + settings.opening.minute
    risks = pull("true_risks", *true_risks(course, infections, injuries, opening_clock))
    pa.default_memory_pool().release_unused()  # the working copies, which would otherwise count against the next step
    return Hospital(tables, risks)
