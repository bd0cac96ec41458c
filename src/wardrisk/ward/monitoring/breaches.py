"""The kinds of breach: what each is called, what usually causes it, and what to run next."""

from dataclasses import dataclass

FALSE_ALARM = 0.001  # the chance that one check finds a breach when nothing has changed


@dataclass(frozen=True)
class BreachKind:
    name: str  # a few words, which the ward list repeats
    causes: str
    advice: str
    command: str  # with {study} in place of the study's name


@dataclass(frozen=True)
class Breach:
    kind: BreachKind
    finding: str  # a sentence


RETRAIN = "wardrisk run study={study} && wardrisk promote study={study}"
RECALIBRATE = "wardrisk validate study={study} recalibrate=true"
SCORE = "wardrisk score study={study} out=check.csv"

OUTBREAK = BreachKind(
    "far more cases than usual",
    "An outbreak, a more sensitive test, or more testing or charting than before.",
    "Tell infection prevention or wound care today. The list may understate every risk until the rise ends, so do not "
    "retrain on it. This lists the known cases by unit and bed:",
    "wardrisk score study={study} out=ward.html",
)
RECORDS = BreachKind(
    "records are missing or have changed",
    "An interface has stopped, an export was cut short, or a column, a name or a unit has changed.",
    "Ask whoever makes the extract to restore the records. The `warning` column then shows who is still affected:",
    SCORE,
)
OPEN_STAYS = BreachKind(
    "stays are not being closed",
    "Discharges are not reaching the extract, or it keeps an old copy of each admission.",
    "Correct the extract's discharge times, then check again:",
    "wardrisk monitor study={study}",
)
LATE_RECORDS = BreachKind(
    "records arrive late",
    "Records reach the extract later than `source.delays` says, or are changed afterwards.",
    "Set `source.delays` to the true delays, so that training sees what the morning list sees, and retrain:",
    RETRAIN,
)
VARIABLES = BreachKind(
    "the patients' records look different",
    "A test, drug or unit was renamed, a practice has changed, or the hospital has a new kind of patient.",
    "If a name has changed, restore it in the extract. If the change is real, retrain on an extract that includes it:",
    RETRAIN,
)
RISKS = BreachKind(
    "the risks have shifted",
    "The patients are sicker or healthier than in training, or a variable that matters has changed.",
    "Look at the variables below first. If they are sound, refit the risks and the threshold to today's patients:",
    RECALIBRATE,
)
CALIBRATION = BreachKind(
    "cases differ from the risks",
    "The outcome has become commoner or rarer, its test or charting has changed, or prevention is working.",
    "If the change will last, refit the risks and the threshold to the recent stays:",
    RECALIBRATE,
)
RANKING = BreachKind(
    "it ranks patients less well",
    "What leads to the outcome has changed, or the ward now prevents the cases that the list points to.",
    "Retrain on a recent extract. The new model replaces this one only if it passes the promotion gate:",
    RETRAIN,
)
