"""Simulates a hospital: its input tables, and the true risks that no model may see."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from wardrisk.files import replacing
from wardrisk.settings.simulator import Simulator
from wardrisk.sources.simulator import charting, infection, ulcers, wards
from wardrisk.sources.simulator.course import draw_course
from wardrisk.sources.simulator.draws import DAY, words
from wardrisk.sources.simulator.extract import Extract
from wardrisk.sources.simulator.measurements import chart_measurements
from wardrisk.sources.simulator.stays import chart_admissions, draw_stays


@dataclass
class Hospital:
    tables: dict[str, pa.Table]
    true_risks: pa.Table  # admission_id, outcome, time, risk

    def write(self, folder: Path) -> None:
        """Write one CSV file a table, and the true risks in `truth/`, where no source looks."""
        for name, table in {**self.tables, "truth/true_risks": self.true_risks}.items():
            with replacing(Path(folder) / f"{name}.csv") as scratch:
                csv.write_csv(table, scratch, csv.WriteOptions(batch_size=65_536))


def simulate(settings: Simulator) -> Hospital:
    rng = np.random.default_rng(settings.seed)
    # The outbreak changes how many numbers the infections draw, so they have a stream of their own.
    (contagion,) = rng.spawn(1)
    end = settings.days * DAY

    stays, chronic = draw_stays(rng, settings.admissions, end)
    locations, units = wards.draw_locations(rng, stays, end)
    course = draw_course(rng, stays, chronic, wards.cut_into_days(stays, locations))

    susceptible = infection.susceptibility(rng, course)
    factor = 1 if settings.outbreak_from is None else settings.outbreak_factor
    infections = infection.draw_infections(contagion, course, susceptible, settings.minutes_to("outbreak_from"), factor)
    cdiff = infection.chart_infections(rng, course, susceptible, infections)
    immobility = ulcers.draw_immobility(rng, course)
    ulcer = ulcers.draw_ulcers(rng, course, immobility)

    pull = Extract(stays, settings).pull
    # The largest tables come first, while there is most room for their working copies.
    tables = {name: pull(name, chart_measurements(rng, course, name)) for name in ("labs", "vitals")}
    tables["medications"] = pull("medications", charting.chart_medications(rng, course), cdiff["medications"])
    coded = [charting.chart_diagnoses(rng, course), ulcer["diagnoses"], cdiff["diagnoses"]]
    tables |= {
        "diagnoses": pull("diagnoses", charting.rank_diagnoses(coded)),
        "procedures": pull("procedures", charting.chart_procedures(rng, course)),
        "admissions": pull("admissions", chart_admissions(stays)),
        "locations": pull("locations", wards.chart_locations(locations, units)),
        "braden": pull("braden", ulcers.chart_braden(rng, course, immobility)),
        "wounds": pull("wounds", ulcer["wounds"]),
        "microbiology": pull("microbiology", infection.chart_cultures(rng, course), cdiff["microbiology"]),
    }
    risks = {"cdiff": infection.true_risks(course, infections), "pressure_ulcer": ulcer["true_risks"]}
    labelled = [t.add_column(1, "outcome", words([name], np.zeros(len(t), np.int8))) for name, t in risks.items()]
    return Hospital(tables, pull("true_risks", *labelled))
