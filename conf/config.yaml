# Every file in model/ is loaded too, under `models.<file name>`.
defaults:
  - settings
  - study: cdiff
  - source: simulator
  - _self_

seed: 0           # folds, the sampler, searches and resamples
vocabulary: null  # a folder of the site's additions to the drug table and code lists
jobs: -1          # cores to use; -1 is all of them. Results do not depend on it
scheduler: null   # a Dask scheduler's address, to use more than one machine

tuning:
  folds: 5
  batches: 2
  batch_size: 6
