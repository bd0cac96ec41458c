import numpy as np
import pytest

from wardrisk.settings.model import Range
from wardrisk.tracking.tuning import open_storage, search
from wardrisk.training.summary import Trial, best_parameters

SPACE = [Range("C", 1e-3, 1e3)]


def bowl(candidates):
    return [Trial(tried, {"cv_log_loss": float(np.log10(tried["C"] / 0.7) ** 2)}) for tried in candidates]


def test_the_search_closes_in_on_the_minimum(tmp_path):
    trials = search(open_storage(tmp_path), "study/model/1", bowl, SPACE, batches=3, batch_size=6, seed=0)

    assert len({trial.parameters["C"] for trial in trials}) == 18
    assert 0.7 / 2 < best_parameters(trials)["C"] < 0.7 * 2


def test_several_parameters_are_searched_together_and_whole_ones_stay_whole(tmp_path):
    def objective(candidates):
        return [
            Trial(t.parameters, {"cv_log_loss": t.metrics["cv_log_loss"] + abs(t.parameters["depth"] - 4)})
            for t in bowl(candidates)
        ]

    trials = search(open_storage(tmp_path), "study/model/1", objective, [*SPACE, Range("depth", 1, 8, True)], 6, 6, 0)

    assert {type(trial.parameters["depth"]) for trial in trials} == {int}
    assert best_parameters(trials) == {"C": pytest.approx(1, abs=1), "depth": 4}


def test_a_stopped_search_resumes_without_repeating_a_batch_and_ends_the_same(tmp_path):
    batches = []

    def stopping(candidates):
        batches.append(candidates)
        if len(batches) == 2:
            raise KeyboardInterrupt
        return bowl(candidates)

    with pytest.raises(KeyboardInterrupt):
        search(open_storage(tmp_path / "a"), "study/model/1", stopping, SPACE, batches=3, batch_size=6, seed=3)
    resumed = search(open_storage(tmp_path / "a"), "study/model/1", stopping, SPACE, batches=3, batch_size=6, seed=3)

    assert resumed == search(
        open_storage(tmp_path / "b"), "study/model/1", bowl, SPACE, batches=3, batch_size=6, seed=3
    )
    assert len(batches) == 4
    assert batches[1] == batches[2]
