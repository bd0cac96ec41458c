"""A stored model trusts a group's version, so a change to what a group computes must raise it."""

import hashlib
import json

from wardrisk.features.groups import all_groups, group_of

# For each group: its version, the checksum of its queries, and a hash of what it gives for the patient below.
# If a group's features change, raise its version. If only its queries' wording does, stored models will advise
# retraining, so reword them sparingly.
RELEASED = {
    "braden": (1, "409bb350e47f", "b3a95c05"),
    "braden_trend": (1, "d122dfaf4bcf", "2409c761"),
    "previous_diagnoses": (1, "813c1fea43a8", "b7391964"),
    "procedures": (1, "f446f2ed8fc7", "9aeedeca"),
    "colonization_pressure": (1, "e0f6cc647661", "23354a08"),
    "curated": (1, "427840928c26", "1fc529ef"),
    "demographics": (1, "98e02d05d4ef", "93c9f4dc"),
    "admission": (1, "f01a91b6dc64", "3080dade"),
    "service": (1, "fc093a374acc", "05a81c6d"),
    "city": (1, "c2b95a45a3fa", "d63ac22a"),
    "unit": (1, "53e2ee9f674d", "f9454c82"),
    "labs": (1, "4aa0b7a1c3a1", "af4c25b4"),
    "vitals": (1, "5194d7a61c27", "bdd37450"),
    "previous_stays": (1, "b4e8e7c6e80a", "90c529fd"),
    "lab_values": (1, "eabee86514d4", "63a840f9"),
    "vital_values": (1, "96b754ddd40b", "e4f4a398"),
    "events": (1, "6acf9140862f", "4f65eb6c"),
    "medications": (1, "7c2723dee270", "bd4c99e0"),
    "previous_medications": (1, "389b1247618f", "a2fcc535"),
    "drug_classes": (1, "4dfb18862745", "d32ef8cb"),
    "drug_days": (1, "867c055ef738", "c7d0d3bb"),
    "day": (1, "497c2c5d5380", "9ab4fa5d"),
    "time_in_hospital": (1, "128883107698", "b7a6fb01"),
    "episode_braden": (1, "c2a7d1acb393", "29d0042a"),
    "discharge_diagnoses": (1, "8a3d84b968a2", "2e423324"),
    "episode_drug_classes": (1, "acf470c30deb", "d32ef8cb"),
}


def test_no_group_has_changed_without_a_new_version(hospital):
    hospital.admit("before", "2024-01-10 08:00", until="2024-01-16 08:00", patient="P")
    hospital.give("before", "Cleocin 300 mg", "2024-01-11 08:00")
    hospital.code("before", "428.0")
    origin = {"sex": "F", "admission_type": "urgent", "service": "medicine", "city": "Leeds"}
    hospital.admit("A1", "2024-03-01 08:00", patient="P", age=71, **origin)
    hospital.move("A1", "MICU", "2024-03-01 10:00")
    hospital.code("A1", "038.9")
    hospital.procedure("A1", "39.95", "2024-03-01 12:00")
    hospital.test("A1", "negative", "2024-03-01 12:00")
    for step, time in enumerate(["2024-03-01 12:00", "2024-03-03 12:00", "2024-03-04 04:00"], 1):
        hospital.measure("A1", "creatinine", step**2, time, "mg/dL", ref_high=1.2)
        hospital.measure("A1", "temperature", 99 + step, time, "F", "vitals")
        hospital.event("A1", "sofa", time, step)
        hospital.braden("A1", time, *[4 - step] * 6)
        hospital.give("A1", "ceftriaxone 1 g", time)

    found = {}
    for retrospective in (False, True):
        groups = [group for group in all_groups().values() if group.retrospective == retrospective]
        study = f"cdiff study.retrospective=true study.features=[{','.join(group.id for group in groups)}]"
        features = hospital.features("A1", "2024-03-04 08:00", study)
        for group in groups:
            own = {name: round(value, 6) for name, value in features.items() if group_of(name, groups) is group}
            assert own, group.id
            found[group.id] = group.version, group.checksum, hashlib.sha256(json.dumps(own).encode()).hexdigest()[:8]

    assert found == RELEASED
