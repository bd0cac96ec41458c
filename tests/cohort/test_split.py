from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from wardrisk.cohort.split import split_cohort
from wardrisk.errors import InputError
from wardrisk.settings.study import SplitSettings

END = pd.Timestamp("2025-01-01")


def stays(seed, n=400, period=None):
    rng = np.random.default_rng(seed)
    admit = END - pd.to_timedelta(rng.integers(40 * 24, 366 * 24, n) - 20 * 24, "h")
    return pd.DataFrame(
        {
            "admission_id": [f"A{i:04}" for i in range(n)],
            "patient_id": [f"P{i}" for i in rng.integers(0, n // 2, n)],
            "admit_time": admit,
            "index_time": admit + timedelta(days=1),
            "discharge_time": admit + pd.to_timedelta(rng.integers(25, 19 * 24, n), "h"),
            "outcome": rng.integers(0, 2, n),
            "period": admit.month if period is None else period,
        }
    )


@pytest.mark.parametrize("seed", range(5))
def test_training_ends_before_validation_begins_and_every_stay_is_accounted_for(seed):
    cohort = stays(seed)

    split, summary = split_cohort(cohort, SplitSettings(validation_share=0.4), END)

    rows = split.merge(cohort)
    train, validation = rows[rows.part == "train"], rows[rows.part == "validation"]
    assert train.discharge_time.max() < pd.Timestamp(summary.cut) <= validation.admit_time.min()
    assert validation.admit_time.max() <= END - timedelta(days=30)
    assert len(split) + sum(summary.no_part.values()) == len(cohort)
    assert all(summary.no_part.values())
    assert len(validation) / len(rows) == pytest.approx(0.4, abs=0.04)


def test_a_stay_whose_codes_are_not_in_yet_gets_no_part():
    cohort = stays(0)
    cohort.loc[0, ["admit_time", "discharge_time"]] = END - timedelta(days=60), END - timedelta(days=2)

    assert "A0000" in set(split_cohort(cohort, SplitSettings(), END)[0].admission_id)
    assert "A0000" not in set(split_cohort(cohort, SplitSettings(), END, timedelta(days=7))[0].admission_id)


def test_without_true_dates_the_later_periods_validate():
    cohort = stays(0, n=1200, period=np.arange(1200) % 12 + 1)

    split, summary = split_cohort(cohort, SplitSettings(), None)

    assert summary.by == "period"
    assert set(cohort.period[split.part == "validation"]) == {9, 10, 11, 12}


def test_without_any_order_in_time_patients_are_split_whole():
    cohort = stays(0, period=np.nan)

    split, summary = split_cohort(cohort, SplitSettings(), None)

    assert summary.by == "patient"
    assert split.groupby(cohort.patient_id).part.nunique().max() == 1
    assert split.part.nunique() == 2


def test_a_cut_needs_true_dates():
    with pytest.raises(InputError, match="true dates"):
        split_cohort(stays(0), SplitSettings(cut="2024-06-01"), None)
