import numpy as np
import pytest

from wardrisk.settings.model import Range, Tuning
from wardrisk.tracking.tuning import open_storage, search
from wardrisk.training.summary import best_parameters

SPACE, TUNING = Range("C", 1e-3, 1e3), Tuning(batches=3, batch_size=6)


def bowl(candidates):
    return [{"cv_log_loss": float(np.log10(candidate["C"] / 0.7) ** 2)} for candidate in candidates]


def test_the_search_closes_in_on_the_minimum(tmp_path):
    trials = search(open_storage(tmp_path), "study/model/1", bowl, SPACE, TUNING, seed=0)

    assert len({trial.parameters["C"] for trial in trials}) == 18
    assert 0.7 / 2 < best_parameters(trials)["C"] < 0.7 * 2


def test_a_stopped_search_resumes_without_repeating_a_batch_and_ends_the_same(tmp_path):
    batches = []

    def stopping(candidates):
        batches.append(candidates)
        if len(batches) == 2:
            raise KeyboardInterrupt
        return bowl(candidates)

    with pytest.raises(KeyboardInterrupt):
        search(open_storage(tmp_path / "a"), "study/model/1", stopping, SPACE, TUNING, seed=3)
    resumed = search(open_storage(tmp_path / "a"), "study/model/1", stopping, SPACE, TUNING, seed=3)

    assert resumed == search(open_storage(tmp_path / "b"), "study/model/1", bowl, SPACE, TUNING, seed=3)
    assert len(batches) == 4
    assert batches[1] == batches[2]
