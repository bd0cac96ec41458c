"""A study's outputs, read once for all the sections of its report."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

import pandas as pd

from wardrisk.cohort.labels import one_row_per_stay
from wardrisk.cohort.outcomes import outcome_of
from wardrisk.cohort.split import SplitSummary
from wardrisk.database import Connection
from wardrisk.evaluation.estimate import Estimate
from wardrisk.evaluation.masking import rounded
from wardrisk.evaluation.thresholds import Confusion
from wardrisk.features.matrix import KEY
from wardrisk.features.overview import FeatureSummary
from wardrisk.files import read_typed
from wardrisk.outputs import Outputs
from wardrisk.report.charts import COLOURS
from wardrisk.report.effects import Effects, Sample
from wardrisk.report.mornings import Mornings
from wardrisk.settings.duration import duration
from wardrisk.settings.settings import Settings
from wardrisk.sources.schema import read_provenance
from wardrisk.training.risk_model import RiskModel
from wardrisk.training.summary import FitSummary, Training
from wardrisk.training.validation import Judged, Validation

_STAGES = ["2", "3", "4", "deep tissue", "unstageable"]
SIMULATED: dict[str, list[dict]] = {  # the settings under which an outcome is the one whose true risks are known
    "cdiff": [{"by": "microbiology"}],
    "pressure_ulcer": [{"by": "wounds", "stages": _STAGES}, {"by": "wounds", "stages": [*_STAGES, "unstaged"]}],
}
FEATURE_VALUES = """
    SELECT position, feature, value FROM read_parquet($path) JOIN wanted_rows USING (admission_id, index_time)
    WHERE starts_with(feature, $prefix)
"""


@dataclass(frozen=True)
class JudgedModel:
    """One model, judged on the validation rows."""

    name: str
    colour: str
    fit: FitSummary
    stored: RiskModel | None
    judged: Judged
    estimates: dict[str, Estimate]
    alerts: Confusion[int]  # of stays, at the stored threshold

    @cached_property
    def carried_forward(self) -> Judged:
        """Each stay's first risk, in place of all its later ones."""
        validation = self.judged.validation
        return validation.judge(validation.carried_forward(self.judged.risk))


class StudyResults:
    """What the sections need to know about a study. `db` holds the cleaned tables and their lookups."""

    def __init__(self, outputs: Outputs, settings: Settings, db: Connection, external: str | None) -> None:
        self.outputs, self.settings, self.study, self.db = outputs, settings, settings.study, db
        self.external = external
        self.provenance = read_provenance(outputs.tables)
        self.attrition = pd.read_csv(outputs.attrition)
        self.split = read_typed(outputs.split_summary, SplitSummary)
        self.features = read_typed(outputs.feature_summary, FeatureSummary)
        predictions, training = pd.read_parquet(outputs.predictions), read_typed(outputs.training, Training)
        judged = set(predictions.model.unique())  # an external validation takes one model of those trained
        self.training = replace(training, models={name: fit for name, fit in training.models.items() if name in judged})
        # These are the rows and stays that either train or validate.
        self.rows = pd.read_parquet(outputs.cohort).merge(pd.read_parquet(outputs.split), on=KEY)
        self.stays = one_row_per_stay(self.rows).reset_index(drop=True)
        self.validation = Validation(self.rows[self.rows.part == "validation"].reset_index(drop=True), settings.seed)
        self.is_case = self.validation.stay_is_case
        self.models = self._judge_models(predictions)
        self.best = next(model for model in self.models if model.name == self.training.best)

    @property
    def enough_cases(self) -> bool:
        return bool((rounded([self.is_case.sum(), (~self.is_case).sum()]) > 0).all())

    @cached_property
    def mornings(self) -> Mornings | None:
        return Mornings.of(self.validation) if self.true_dates else None

    @property
    def in_time_means(self) -> str:
        """The sentence that explains what "caught in time" means in this study."""
        when = f"in the {self.study.horizon_in_words}" if self.study.horizon else "at any time"
        return f"A case is caught if it was alerted in time, that is, {when} before its {self.event}."

    @property
    def true_dates(self) -> bool:
        return self.provenance.calendar == "true"

    @property
    def dated_outcomes(self) -> bool:
        return bool(self.validation.stays.outcome_time.notna().any())

    @property
    def event(self) -> str:
        """The outcome, as a noun."""
        return outcome_of(self.study).noun

    @property
    def aim(self) -> str:
        """What the models estimate."""
        what = outcome_of(self.study).in_words
        when = "looking back over the stay" if self.study.retrospective else f"as of {self.study.index_in_words}"
        return f"the risk of {what}, {when}"

    @property
    def reference(self) -> JudgedModel:
        """The model to measure gains from: the first other one that the study lists, which is usually its baseline."""
        return next((model for model in self.models if model is not self.best), self.best)

    @cached_property
    def ceiling(self) -> Judged | None:
        """The simulator's true risks, where they are risks of this outcome at these times."""
        outcome = self.study.outcome
        definition = outcome_of(self.study).defining_settings.items()
        if self.study.shuffle_outcomes or not any(
            each.items() <= definition for each in SIMULATED.get(outcome.name, ())
        ):
            return None
        if not self.outputs.true_risks.exists():
            return None
        days = f"_{duration(self.study.horizon) / timedelta(days=1):g}d" if self.study.horizon else ""
        truth = pd.read_parquet(self.outputs.true_risks, filters=[("outcome", "==", outcome.name + days)])
        rows = self.validation.rows
        risk = rows[KEY].merge(truth.rename(columns={"time": "index_time"}), "left", on=KEY).risk
        if len(truth):
            risk[rows.index_time == rows.discharge_time] = 0  # nothing is left of the stay
        return self.validation.judge(risk) if risk.notna().all() else None

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.outputs, self.rows)

    @cached_property
    def effects(self) -> dict[str, Effects]:
        """What each stored model learned, by its name."""
        return {m.name: Effects(m.stored, self.sample, m.fit.rare_variables) for m in self.models if m.stored}

    @cached_property
    def curated(self) -> pd.DataFrame:
        """Whether each stay had each curated risk factor at its first prediction."""
        return self.feature_values("curated:", self.stays).notna()

    def feature_values(self, prefix: str, rows: pd.DataFrame) -> pd.DataFrame:
        """Return a column for each feature whose name so begins, in the order of `rows`. An absent value is NaN."""
        self.db.register("wanted_rows", rows[KEY].assign(position=range(len(rows))))
        long = self.db.execute(FEATURE_VALUES, {"path": str(self.outputs.features), "prefix": prefix}).df()
        return long.pivot(index="position", columns="feature", values="value").reindex(range(len(rows)))

    def _judge_models(self, predictions: pd.DataFrame) -> list[JudgedModel]:
        best_first = sorted(self.training.models, key=lambda name: name != self.training.best)
        models = []
        for name, fit in self.training.models.items():
            risk = self.validation.rows[KEY].merge(predictions[predictions.model == name], "left", on=KEY).risk
            judged, path = self.validation.judge(risk), self.outputs.models / f"{name}.json"
            models.append(
                JudgedModel(
                    name=name,
                    colour=COLOURS[best_first.index(name) % len(COLOURS)],
                    fit=fit,
                    stored=RiskModel.read(path) if path.exists() else None,
                    judged=judged,
                    estimates=judged.estimates(fit.threshold),
                    alerts=judged.alerts(fit.threshold),
                )
            )
        return models
