import pytest

from tests.hospital import study_named
from wardrisk.report.sections.published import paper_on


@pytest.mark.parametrize(
    ("study", "paper"),
    [
        ("cdiff", "Wiens et al. 2014"),
        ("pressure_ulcer", "Kaewprag et al. 2017"),
        ("pressure_ulcer_paper", "Kaewprag et al. 2017"),
        ("pressure_ulcer study.outcome.by=microbiology study.outcome.organism=[mrsa]", None),
    ],
)
def test_a_study_stands_beside_a_paper_only_if_it_predicts_the_same_condition(study, paper):
    assert (paper_on(study_named(study)) or {}).get("paper") == paper
