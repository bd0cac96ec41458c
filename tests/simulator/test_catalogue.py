from wardrisk.simulator import orders
from wardrisk.simulator.catalogue import CONDITIONS, FORMULARY, MEASUREMENTS, code_weights, codes


def named(system, entries):
    return {codes(system)[at] for at in code_weights(system, entries)[0]}


def test_an_entry_is_a_code_a_family_or_a_range():
    assert named("diagnoses", ["008.45", "486", "E849.7"]) == {"008.45", "486", "E849.7"}
    assert named("diagnoses", ["585"]) == {f"585.{digit}" for digit in "1234569"}
    assert named("procedures", ["96.6-96.7 39.95"]) == {"96.6", "96.70", "96.71", "96.72", "39.95"}


def test_conditions_name_only_real_codes_and_listed_drugs_and_tests():
    for condition in CONDITIONS:
        assert set(condition.drugs) <= set(FORMULARY), condition.name
        assert set(condition.findings) <= {*MEASUREMENTS["labs"], *MEASUREMENTS["vitals"]}, condition.name
        for system, entries in (("diagnoses", condition.codes), ("procedures", condition.procedures)):
            for part in " ".join(entries).split():
                assert named(system, [part]), (condition.name, part)


def test_only_an_outcome_leads_to_its_code():
    entries = orders._INCIDENTAL_DIAGNOSES + [entry for condition in CONDITIONS for entry in condition.codes]

    assert not named("diagnoses", entries) & named("diagnoses", ["008.45", "707.0", "707.2"])
