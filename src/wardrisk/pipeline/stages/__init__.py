"""One module for each stage of dvc.yaml, with a function `run(outputs, settings)`."""


def stage_module(stage: str) -> str:
    """Return the name by which a stage's module is imported."""
    return f"{__name__}.{'clean_tables' if stage == 'tables' else stage}"
