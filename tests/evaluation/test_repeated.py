import numpy as np
import pandas as pd
import pytest

from wardrisk.errors import InputError
from wardrisk.evaluation.repeated import alerts_by_day, by_stay

START = pd.Timestamp("2024-03-01 08:00")


def ward(**stays):
    """Each stay is its daily risks, and the day of its outcome or None."""
    rows = [
        (
            stay,
            START + pd.Timedelta(days=day),
            risk,
            end is not None,
            START + pd.to_timedelta(end, "D") if end else None,
        )
        for stay, (risks, end) in stays.items()
        for day, risk in enumerate(risks)
    ]
    frame = pd.DataFrame(rows).sample(frac=1, random_state=0)
    return [frame[column] for column in frame]


def test_a_long_stay_is_one_patient():
    stays = by_stay(*ward(long=([0.9] * 30, None), short=([0.1], None)), threshold=0.5)

    assert stays["alerted"].to_dict() == {"long": True, "short": False}
    assert stays["predictions"].tolist() == [30, 1]
    assert stays["lead_hours"].isna().all()


def test_lead_time_runs_from_the_first_alert():
    stays = by_stay(*ward(case=([0.1, 0.5, 0.2, 0.8], 3.5)), threshold=0.5)

    assert stays.loc["case", ["outcome", "peak_risk", "lead_hours"]].tolist() == [True, 0.8, 60]


def test_an_alert_at_or_after_the_outcome_is_a_miss():
    stays = by_stay(*ward(late=([0.1, 0.2, 0.9, 0.9], 2), unscored=([0.9], -1)), threshold=0.5)

    assert stays["outcome"].all()
    assert not stays["alerted"].any()
    assert stays["peak_risk"].tolist() == [0.2, 0]


def test_an_alert_is_new_once_a_stay():
    days = alerts_by_day(*ward(a=([0.9, 0.9, 0.1, 0.9], None), b=([0.1, 0.9, 0.9], 1.5)), threshold=0.5)

    assert days.to_dict("list") == {
        "scored": [2, 2, 1, 1],
        "alerts": [1, 2, 0, 1],
        "new": [1, 1, 0, 0],
        "standing": [0, 1, 0, 1],
    }


def test_days_count_stays_and_quiet_days_count():
    times = np.array(["2024-03-01T08", "2024-03-01T20", "2024-03-03T08"], dtype="datetime64[s]")

    days = alerts_by_day(["a", "a", "b"], times, [0.9] * 3, [0] * 3, [None] * 3, threshold=0.5)

    assert days["alerts"].tolist() == [1, 0, 1]


def test_a_case_needs_its_time():
    with pytest.raises(InputError, match="time of its outcome"):
        by_stay(["a"], [START], [0.9], [1], [None], threshold=0.5)
