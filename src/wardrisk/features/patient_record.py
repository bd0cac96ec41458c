"""What was known about each patient at their index time, for putting a feature into a nurse's words."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from statistics import median
from typing import NamedTuple

from wardrisk.database import Connection
from wardrisk.features.group import known_records
from wardrisk.features.groups.braden import TOTALS
from wardrisk.features.groups.measurements import results_in_common_units
from wardrisk.features.groups.medications import KNOWN_INGREDIENTS
from wardrisk.features.variables import Variable
from wardrisk.vocabulary.display_names import with_capitals

NOTABLE_CHANGE = 0.1  # of the earlier value; a smaller change is not worth a nurse's time
STILL_ON_A_DRUG = timedelta(hours=36)  # after its last record, which allows for a daily dose that is charted late
LONGEST_PAUSE = timedelta(days=3)  # between the records of one course, as when a drug is given only at dialysis
OLD_NEWS = timedelta(days=3)  # after this long, a result is not shown if the test has been repeated
SUMMARIES_OF_LEVEL = ("latest", "mean", "mean_6h", "mean_48h", "highest", "lowest")

RESULTS = f"""
    WITH results AS (
        SELECT *, 'labs' AS source FROM ({results_in_common_units("labs")})
        UNION ALL BY NAME SELECT *, 'vitals' AS source FROM ({results_in_common_units("vitals")})
        UNION ALL BY NAME SELECT *, 'events' AS source FROM events
        UNION ALL BY NAME SELECT *, 'braden' AS source FROM ({TOTALS}) WHERE value IS NOT NULL
    )
    SELECT row, source, name, list((time, value, units, flag, censored) ORDER BY time, value, units, flag) AS results
    FROM ({known_records("results")}) GROUP BY row, source, name
"""
# A feature names a drug by its order, its ingredient, its class or a list that holds it.
DRUG_COURSES = f"""
    WITH given AS ({KNOWN_INGREDIENTS})
    SELECT row, ingredient, list(DISTINCT time::DATE) AS days, max(time) AS last_time,
           arg_max(name, (time, name)) AS last_order,
           [ingredient] || list(DISTINCT name) || list(DISTINCT category) || list(DISTINCT list) AS terms
    FROM given LEFT JOIN drug_lists USING (ingredient)
    GROUP BY row, ingredient ORDER BY last_time DESC, len(days) DESC, ingredient
"""
INGREDIENTS = "SELECT name, string_agg(DISTINCT ingredient, ' and ' ORDER BY ingredient) FROM drugs GROUP BY name"
STAYS = "SELECT index_time, admit_time, age FROM index_rows ORDER BY row"


class Result(NamedTuple):
    time: datetime
    value: float | None
    units: str | None
    flag: str | None
    censored: str | None


class DrugCourse(NamedTuple):
    drug: str  # all the ingredients of its latest order
    day: int  # of its latest course, on which it was last recorded
    last_time: datetime


class WardRecords:
    """The records of all the patients in `index_rows`, each kind read when it is first needed."""

    def __init__(self, db: Connection, variables: list[Variable], daily: bool) -> None:
        self.db, self.daily = db, daily
        self.variables = {variable.name: variable for variable in variables}
        self.stays = db.sql(STAYS).fetchall()

    def patient(self, row: int, features: Mapping[str, float]) -> "PatientRecord":
        return PatientRecord(self, row, features, *self.stays[row])

    @cached_property
    def results(self) -> dict[tuple[int, str, str], list[tuple]]:
        return {(row, table, name): results for row, table, name, results in self.db.sql(RESULTS).fetchall()}

    @cached_property
    def tests_with_flags(self) -> set[tuple[str, str]]:
        query = "SELECT DISTINCT '{0}', name FROM {0} WHERE flag IS NOT NULL"
        return {test for table in ("labs", "vitals") for test in self.db.sql(query.format(table)).fetchall()}

    @cached_property
    def drug_courses(self) -> dict[tuple[int, str], list[DrugCourse]]:
        courses = defaultdict(list)
        for row, ingredient, days, last_time, order, terms in self.db.sql(DRUG_COURSES).fetchall():
            course = DrugCourse(self.ingredients.get(order, ingredient), _day_of_course(days), last_time)
            for term in set(terms):
                courses[row, term].append(course)
        return courses

    @cached_property
    def ingredients(self) -> dict[str, str]:
        return dict(self.db.sql(INGREDIENTS).fetchall())


@dataclass(frozen=True)
class PatientRecord:
    """One patient at one index time.

    A daily model's index time is this morning, so its words can say "yesterday". Any other model's may be weeks ago,
    so its words give dates.
    """

    ward: WardRecords
    row: int
    features: Mapping[str, float]
    index_time: datetime
    admit_time: datetime
    age: float

    @property
    def as_of(self) -> str:
        """The words that date a state which may have changed since the index time."""
        return "" if self.ward.daily else f" {self.day_in_words(self.index_time.date())}"

    @property
    def age_in_words(self) -> str:
        return f"age {int(self.age)}"

    @property
    def hours_in_hospital(self) -> float:
        return (self.index_time - self.admit_time) / timedelta(hours=1)

    def day_in_words(self, day: date) -> str:
        days_ago = (self.index_time.date() - day).days
        if not self.ward.daily or not 0 <= days_ago < 7:
            return f"on {day.day} {day:%b}"
        return ("today", "yesterday")[days_ago] if days_ago < 2 else f"on {day:%A}"

    def time_in(self, place: str, hours: float) -> str:
        length = f"{hours // 24:.0f} days" if hours >= 48 else f"{hours:.0f} hours"
        return f"{length} in {place}{self.as_of}"

    def is_above_typical(self, variable: Variable) -> bool:
        return self.features.get(variable.name, 0) > (variable.typical or 0)

    def is_in_top_bin(self, variable: Variable) -> bool:
        return bool(variable.edges and self.features.get(variable.name, 0) >= variable.edges[-1])

    def results(self, table: str, name: str) -> list[Result]:
        """Return the patient's results of one test, the earliest first."""
        return [Result(*result) for result in self.ward.results.get((self.row, table, name), ())]

    def is_old_news(self, result: Result, results: list[Result]) -> bool:
        """Whether a result is days old, and the test has been repeated since."""
        return result is not results[-1] and self.index_time - result.time > OLD_NEWS

    def is_abnormal(self, table: str, name: str, result: Result, series: str) -> bool:
        """Trust the site's flags. For a test that it never flags, the value must be in an unusual outer bin."""
        if (table, name) in self.ward.tests_with_flags:
            return result.flag is not None
        variable = self.binned_variable(series)
        if not variable or not variable.edges or result.value is None:
            return False
        edges, level = variable.edges, bisect_right(variable.edges, result.value)
        usual = len(edges) // 2 if variable.typical is None else bisect_right(edges, variable.typical)
        return level in (0, len(edges)) and level != usual

    def with_direction(self, result: Result, series: str) -> Result:
        """Flag an abnormal result as high or low. Where the site's flag does not say which, the model's bins do."""
        variable = self.binned_variable(series)
        if result.flag in ("high", "low") or not variable or not variable.edges or result.value is None:
            return result
        return result._replace(flag="high" if result.value >= median(variable.edges) else "low")

    def binned_variable(self, series: str) -> Variable | None:
        """Return a variable of the model whose bins show which values of a series are usual."""
        variables = (self.ward.variables.get(f"{series}:{summary}") for summary in SUMMARIES_OF_LEVEL)
        return next((variable for variable in variables if variable and variable.edges), None)

    def result_in_words(self, name: str, result: Result, compared_with: Result | None = None) -> str:
        """Give a result with its day or, where it has moved, with the earlier result that it moved from."""
        name = with_capitals(name)
        if result.value is None:
            return " ".join(filter(None, [result.flag, name, self.day_in_words(result.time.date())]))
        words = f"{name} {_value_in_words(result)}{_units_in_words(result.units or '')}"
        is_fresh = self.ward.daily and self.index_time - result.time <= timedelta(days=1)
        when = f" {self.day_in_words(result.time.date())}"
        earlier = compared_with
        if not earlier or earlier.value is None or earlier.time.date() == result.time.date():
            return words + when
        if abs(result.value - earlier.value) <= NOTABLE_CHANGE * abs(earlier.value):
            return words + when
        direction = "up" if result.value > earlier.value else "down"
        if (direction, result.flag) in (("up", "low"), ("down", "high")):  # a recovery is no reason for concern
            return words + when
        change = f"{direction} from {_value_in_words(earlier)} {self.day_in_words(earlier.time.date())}"
        return f"{words}{'' if is_fresh else when}, {change}"

    def drug_in_words(self, term: str) -> str | None:
        """Name the patient's latest drug that matches an order, an ingredient, a class or a list."""
        courses = self.ward.drug_courses.get((self.row, term))
        if not courses:
            return f"{with_capitals(term)}{self.as_of}" if f"medication:{term}" in self.features else None
        drug, day, last_time = courses[0]
        if self.ward.daily and self.index_time - last_time <= STILL_ON_A_DRUG:
            return f"{drug}, day {day}"
        return f"{drug}{', last recorded' * self.ward.daily} {self.day_in_words(last_time.date())}"

    def ingredients_in_words(self, order: str) -> str:
        return self.ward.ingredients.get(order) or with_capitals(order)


def _day_of_course(days: list[date]) -> int:
    """Count the calendar days from the start of the latest course to its last record.

    >>> _day_of_course([date(2024, 3, day) for day in (1, 2, 3, 10, 12, 14)])
    5
    """
    start, *earlier = sorted(days, reverse=True)
    for day in earlier:
        if start - day > LONGEST_PAUSE:
            break
        start = day
    return (max(days) - start).days + 1


def _units_in_words(units: str) -> str:
    """
    >>> [_units_in_words(units) for units in ("mg/dL", "/min", "10^9/L", "ratio")]
    [' mg/dL', '/min', ' ×10^9/L', '']
    """
    if units in ("", "ratio"):
        return ""
    return units if units[0] in "%/" else f" ×{units}" if units[0].isdigit() else f" {units}"


def _value_in_words(result: Result) -> str:
    value = result.value or 0
    return (result.censored or "") + (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}")
