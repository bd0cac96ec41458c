"""One module a stage of dvc.yaml, each with `run(outputs, settings)`."""
