import random
from datetime import datetime, timedelta

import pytest

from wardrisk.errors import InputError


def admissions(*times):
    rows = "".join(f'A{n:03},P{n},"{time}",,70\n' for n, time in enumerate(times))
    return "admission_id,patient_id,admit_time,discharge_time,age\n" + rows


ADMITTED = "SELECT admit_time FROM admissions"


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S.250",
        "%Y-%m-%d %H:%M:%S.000",
        "%Y-%m-%d %I:%M:%S %p",
        "%Y-%m-%dT%H:%M:%S-05:00",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M:%S",
        "%Y%m%d%H%M%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y %H:%M:%S",
        "%d.%m.%Y %H:%M:%S",
        "%d/%m/%Y %H:%M:%S",
        "%d-%b-%y %H.%M.%S",
        "%d%b%Y:%H:%M:%S",
        "%A, %B %d, %Y %I:%M:%S%p",
    ],
)
def test_times_are_read_as_python_wrote_them(cleaned, form):
    rng = random.Random(0)
    times = [datetime(2023, 6, 1) + timedelta(seconds=rng.randrange(30_000_000)) for _ in range(200)]

    assert cleaned(admissions=admissions(*(time.strftime(form) for time in times))).column(ADMITTED) == [
        *map(str, times)
    ]


def test_day_and_month_are_never_guessed(cleaned):
    either = admissions("03/04/2024 08:00")
    with pytest.raises(InputError, match=r"row 2, column admit_time.*source\.date_order"):
        cleaned(admissions=either)

    assert cleaned(admissions=either, settings={"date_order": "day_first"}).column(ADMITTED) == ["2024-04-03 08:00:00"]


def test_a_small_table_takes_the_order_that_admissions_show(cleaned):
    read = cleaned(admissions=admissions("31/03/2024"), wounds="admission_id,time,stage\nA000,03/04/2024 08:00,2\n")
    assert read.column("SELECT time FROM wounds") == ["2024-04-03 08:00:00"]


@pytest.mark.parametrize("time", ["03/13/2024", "2024-02-30", "2024-03-01 13:00 PM", "45352.5", "08:00", "2024-03"])
def test_a_time_that_does_not_fit_is_refused(cleaned, time):
    with pytest.raises(InputError, match="row 4, column admit_time"):
        cleaned(admissions=admissions("13/03/2024", "14/03/2024", time))


def test_a_birth_date_needs_its_century(cleaned):
    with pytest.raises(InputError, match="column birth_date"):
        cleaned(admissions="admission_id,patient_id,admit_time,discharge_time,birth_date\nA,P,2024-03-01,,13/03/22\n")


def test_utc_beside_local_time_needs_the_zone(cleaned):
    mixed = admissions("2024-01-10 08:00", "2024-01-10T14:00:00Z", "2024-07-10T13:00:00Z")
    with pytest.raises(InputError, match=r"source\.timezone"):
        cleaned(admissions=mixed)

    read = cleaned(admissions=mixed, settings={"timezone": "America/Chicago"})
    assert read.column(ADMITTED) == ["2024-01-10 08:00:00", "2024-01-10 08:00:00", "2024-07-10 08:00:00"]


def known(cleaned, times, **settings):
    rows = "".join(f"A1,{time},pulse,80\n" for time in times)
    return cleaned(vitals="admission_id,time,name,value\n" + rows, settings=settings).column(
        "SELECT known_at FROM vitals"
    )


@pytest.mark.parametrize("timezone", [None, "America/Chicago"])
@pytest.mark.parametrize("form", ["2024-03-{} 00:00:00", "03/{}/2024 12:00 AM", "2024-03-{} 00:00:00 UTC"])
def test_a_column_of_midnights_holds_dates(cleaned, form, timezone):
    days = range(10, 15)
    assert known(cleaned, map(form.format, days), timezone=timezone) == [f"2024-03-{day} 23:59:59" for day in days]


def test_midnight_is_a_time_beside_other_times_or_on_few_days(cleaned):
    midnights = [f"2024-03-{day} 00:00:00" for day in range(10, 15)]
    assert known(cleaned, [*midnights, "2024-03-14 08:00:00"])[:5] == midnights
    assert known(cleaned, [*midnights[:4], "2024-03-16 08:00:00"])[:4] == midnights[:4]


def test_a_table_may_show_another_order_than_admissions_after_its_first_rows(cleaned, monkeypatch):
    monkeypatch.setattr("wardrisk.sources.reading.sheets.SAMPLE_ROWS", 1)
    wounds = "admission_id,time,stage\nA000,04/03/2024 08:00,2\nA000,04/13/2024 08:00,2\n"
    read = cleaned(admissions=admissions("31/03/2024 08:00"), wounds=wounds)
    assert read.column("SELECT time FROM wounds") == ["2024-04-03 08:00:00", "2024-04-13 08:00:00"]


def vitals(stay, times):
    return "admission_id,time,name,value\n" + "".join(f"{stay},{time},pulse,80\n" for time in times)


@pytest.mark.parametrize(("zone", "timezone"), [("", None), (" UTC", None), (" UTC", "America/Chicago")])
def test_one_part_may_hold_dates_while_another_holds_times(cleaned, zone, timezone):
    days = [f"2024-03-{day}" for day in range(10, 15)]
    times = [f"{day} {hour}:00:00" for day in days for hour in ("00", "08")]
    parts = {"vitals_east": vitals("A1", [f"{day} 00:00:00{zone}" for day in days]), "vitals_west": vitals("A2", times)}

    read = cleaned(**parts, settings={"timezone": timezone})

    assert read.column("SELECT known_at FROM vitals") == [f"{day} 23:59:59" for day in days] + times


@pytest.mark.parametrize(
    ("table", "header", "row"),
    [
        ("labs", "name,value", "{},1"),
        ("medications", "name", "{}"),
        ("microbiology", "test,result", "{},negative"),
        ("procedures", "code,system", "{},icd9"),
    ],
)
def test_one_name_may_hold_dates_while_the_others_hold_times(cleaned, table, header, row):
    days = [f"2024-03-{day}" for day in range(10, 16)]
    midnights = [(f"A00{stay}", f"{day} 00:00:00") for stay, day in enumerate(days)]
    cases = {
        "1001": ([*midnights, *((stay, time.replace(" 00", " 08")) for stay, time in midnights)], ["time"] * 12),
        "1002": (midnights, ["date"] * 6),
        "1003": ([(stay, midnights[0][1]) for stay, _ in midnights], ["date"] * 6),  # a new feed's first day
        "1004": ([("A000", "2024-03-05 09:00:00"), *midnights], ["time"] + ["date"] * 6),
        "1005": ([("A000", time) for _, time in midnights], ["time"] * 6),  # one patient's nightly dose
    }
    rows = "".join(f"{stay},{time},{row.format(name)}\n" for name in cases for stay, time in cases[name][0])

    read = cleaned(admissions=admissions(*["2024-03-01 08:00"] * 6), **{table: f"admission_id,time,{header}\n{rows}"})

    name, kind = header.split(",")[0], "if(known_at::TIME::VARCHAR LIKE '%59:59', 'date', 'time')"
    for value, (written, kinds) in cases.items():
        assert read.column(f"SELECT {kind} FROM {table} WHERE {name} = '{value}' ORDER BY time") == kinds
        times = read.column(f"SELECT time FROM {table} WHERE {name} = '{value}' ORDER BY time")
        assert times == sorted(time for _, time in written)


@pytest.mark.parametrize("clock", ["08:00:00", "09:17:05"])
def test_a_clock_time_counts_whether_or_not_the_first_look_reads_it(cleaned, clock):
    midnights = [f"2024-03-{day} 00:00:00" for day in range(10, 15)]
    rows = vitals("A000", [f"2024-03-12 {clock}"])
    rows += "".join(f"A00{n},{time},{name},80\n" for n, time in enumerate(midnights) for name in ("pulse", "weight"))

    read = cleaned(admissions=admissions(*["2024-03-01 08:00"] * 5), vitals=rows)

    known_at = read.column("SELECT known_at FROM vitals WHERE hour(time) = 0 ORDER BY name, time")
    assert known_at == [*midnights, *(time.replace("00:00:00", "23:59:59") for time in midnights)]


@pytest.mark.parametrize("a_file_a_day", [False, True])
def test_a_period_of_midnights_holds_dates(cleaned, a_file_a_day):
    times = [f"2024-03-{day:02} 00:00:00" for day in range(3, 9)] + ["2024-03-08 09:00:00", "2024-03-12 00:00:00"]
    parts = {f"vitals_{number}": vitals("A1", [time]) for number, time in enumerate(times)}

    read = cleaned(**parts) if a_file_a_day else cleaned(vitals=vitals("A1", times))

    assert read.column("SELECT known_at FROM vitals") == [f"{time[:10]} 23:59:59" for time in times[:6]] + times[6:]
