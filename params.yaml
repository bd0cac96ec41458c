# The Hydra overrides in force for each study. Pipeline commands save theirs here, and `dvc repro` repeats them.
studies:
  cdiff:
  - study=cdiff
  pressure_ulcer:
  - study=pressure_ulcer
