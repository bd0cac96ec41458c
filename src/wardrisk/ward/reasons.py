"""Why a patient's risk is higher than a typical patient's, in a nurse's words."""

from collections import Counter, defaultdict

import numpy as np

from wardrisk.database import Connection
from wardrisk.features.group import FeatureGroup
from wardrisk.features.groups import group_of, sentence_case
from wardrisk.features.patient_record import PatientRecord, WardRecords
from wardrisk.features.variables import Variable
from wardrisk.training.rows import Rows
from wardrisk.ward.stored import StoredModel

MOST_REASONS = 3
LEAST_PART = 0.02  # of the log odds, which is about 2% of the risk

Topic = list[tuple[int, Variable, FeatureGroup]]


def reasons(db: Connection, stored: StoredModel, rows: Rows) -> list[list[str]]:
    """Return the few things that raise each row's risk most, the strongest first. `index_rows` must hold the rows.

    The parts of all the variables on one topic, such as the summaries of one lab, are added up first.
    """
    model, topics = stored.model, _topics(stored)
    if not topics:
        return [[] for _ in range(len(rows.cohort))]
    parts = model.parts(rows.features).toarray()
    totals = np.column_stack([parts[:, [column for column, _, _ in topic]].sum(axis=1) for topic in topics])
    records = WardRecords(db, model.variables, stored.facts.study.daily)
    found = []
    for row in range(len(parts)):
        patient, by_words = records.patient(row, rows.features.row(row)), Counter[str]()
        # Two topics can come to the same words, as a drug and its class do.
        for number in np.argsort(-totals[row], kind="stable").tolist():
            if totals[row, number] < LEAST_PART / 4 or len(by_words) == 2 * MOST_REASONS:
                break
            if words := _in_words(topics[number], parts[row], patient):
                by_words[sentence_case(words)] += totals[row, number]
        found.append([words for words, part in by_words.most_common(MOST_REASONS) if part >= LEAST_PART])
    return found


def _topics(stored: StoredModel) -> list[Topic]:
    topics: dict[str, Topic] = defaultdict(list)
    for column, variable in enumerate(stored.model.variables):
        if group := group_of(variable.name, stored.groups):
            topics[group.topic(variable.name)].append((column, variable, group))
    return list(topics.values())


def _in_words(topic: Topic, parts: np.ndarray, patient: PatientRecord) -> str | None:
    """Use the words of the topic's strongest variable that has something to point to."""
    strongest_first = sorted((member for member in topic if parts[member[0]] > 0), key=lambda member: -parts[member[0]])
    return next(filter(None, (group.reason(variable, patient) for _, variable, group in strongest_first)), None)
