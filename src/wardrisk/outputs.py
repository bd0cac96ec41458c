"""Where a study's files lie in a workspace. dvc.yaml names the same paths."""

from pathlib import Path


class Outputs:
    def __init__(self, study: str, workspace: Path = Path()) -> None:
        self.study = study
        self.workspace = workspace
        self.store = workspace / "mlruns"
        self.scores = workspace / "scores" / study
        self.ward_list = self.scores / "ward-list.html"
        self.history = self.scores / "history"

        self.scratch = workspace / ".wardrisk" / study
        self.spill = workspace / "data" / ".scratch" / study  # for working copies of patients' rows
        self.stages = self.scratch / "stages"
        self.settings = self.scratch / "settings.json"

        data = workspace / "data" / study
        self.tables = data / "tables"
        self.snapshot = data / "snapshot"  # of a database
        self.true_risks = data / "true_risks.parquet"
        self.vocabulary = data / "vocabulary"
        self.wordings_draft = data / "wordings_to_confirm.csv"
        self.microbiology_readings = data / "microbiology_readings.csv"
        self.cohort = data / "cohort.parquet"
        self.attrition = data / "attrition.csv"
        self.gaps = data / "gaps.parquet"
        self.split = data / "split.parquet"
        self.split_summary = data / "split.json"
        self.features = data / "features.parquet"
        self.feature_summary = data / "features.json"
        self.tuning = data / "tuning.json"
        self.models = data / "models"
        self.training = data / "training.json"
        self.predictions = data / "predictions.parquet"
        self.exact_report = data / "exact_report"

        self.reports = workspace / "reports" / study
        self.metrics = self.reports / "metrics.json"
        self.report = self.reports / "index.html"
        self.monitor_page = self.reports / "monitor.html"
        self.figures = self.reports / "figures"
        self.plots = self.reports / "plots"
