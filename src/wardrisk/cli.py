"""The `wardrisk` command. It reads the command's name before importing anything, so that it starts quickly."""

import atexit
import gc
import signal
import sys
from difflib import get_close_matches
from importlib import import_module

from wardrisk.errors import InputError, WardriskError
from wardrisk.settings.database_url import masked

PIPELINE = "[study=NAME] [source=NAME source.path=DIR] [KEY=VALUE ...] [reset=true] [--multirun] [--cfg job]"
EXTRACT = "[study=NAME] [source=NAME source.path=DIR]"
COMMANDS = {
    "init": ("DIR", "Write a workspace for an installed wardrisk"),
    "demo": ("[KEY=VALUE ...]", "Run the studies on a synthetic hospital, from records to two morning lists"),
    "simulate": ("out=DIR [source.admissions=N] [source.seed=N] [source.until=TIME]", "Write a synthetic hospital"),
    "run": (PIPELINE, "Run a study's whole pipeline: prepare, tune, train, report"),
    "prepare": (PIPELINE, "Run a study up to the cohort, split and features"),
    "tune": (PIPELINE, "Run a study up to tuning"),
    "train": (PIPELINE, "Run a study up to the fitted models and their metrics"),
    "report": (PIPELINE, "Run a study up to the report"),
    "grid": (f"{EXTRACT} [grid.splits=N] [KEY=VALUE ...]", "Compare 80 Bayesian networks over random splits"),
    "promote": (
        "[study=NAME] [model=NAME | run=ID | version=N] [force=true]",
        "Make a model the study's champion, which scores the wards",
    ),
    "threshold": ("[study=NAME] alerts_a_day=N | risk=SHARE", "Change the champion's threshold, as a new version"),
    "score": (f"[out=FILE] [at=TIME] {EXTRACT}", "List every patient in hospital, with the champion's risk"),
    "monitor": (f"[at=TIME] [weeks=N] {EXTRACT}", "Check the champion for drift and loss of performance"),
    "validate": (
        f"{EXTRACT} [version=N | run=ID] [another_hospital=true] [recalibrate=true]",
        "Judge a registered model on other data",
    ),
    "reproduce": ("[study=NAME] [version=N]", "Fetch a registered model's data by its hashes, and retrain it"),
    "ui": ("[study=NAME] [port=5000]", "Start the MLflow UI, for this machine only"),
    "serve": ("[study=NAME] [port=5001]", "Serve the champion over HTTP, to this machine only"),
}
# What DuckDB, MLflow and the databases raise for a full disk, too little memory or a server that does not answer.
OUTSIDE_FAILURES = ("IOException", "MemoryError", "MlflowException", "OperationalError", "OutOfMemoryException")
EXIT_CODES = "Exit codes: 0 done, 1 failed, 2 bad input, 3 refused by a safeguard, 75 busy, 130 interrupted."


def main() -> int:
    command, *arguments = sys.argv[1:] or ["--help"]
    # The libraries' imports make millions of lasting objects, which the collector would search again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    interruptions = _noted_interruptions()
    try:
        if command in ("help", "-h", "--help"):
            listing = (f"  {name:<10} {about}" for name, (_, about) in COMMANDS.items())
            print("Usage: wardrisk COMMAND [KEY=VALUE ...]", "", *listing, "", EXIT_CODES, sep="\n")
        elif command not in (*COMMANDS, "stage"):
            guess = "".join(f"Did you mean `{name}`? " for name in get_close_matches(command, COMMANDS, 1))
            raise InputError(f"There is no command {command!r}. {guess}`wardrisk --help` lists them.")
        elif command in COMMANDS and {"-h", "--help"} & set(arguments):
            print(f"Usage: wardrisk {command} {COMMANDS[command][0]}\n\n{COMMANDS[command][1]}.")
            if COMMANDS[command][0] == PIPELINE:
                import_module("wardrisk.commands.run_help").main(arguments)
        elif COMMANDS.get(command, ("",))[0] == PIPELINE:
            import_module("wardrisk.commands.run").main(arguments, command)
        else:
            import_module(f"wardrisk.commands.{command}").main(arguments)
    except (Exception, KeyboardInterrupt) as error:
        if interruptions or isinstance(error, KeyboardInterrupt):
            return _stop("Interrupted. The same command finishes the job.", 130)
        if isinstance(error, WardriskError):
            return _stop(str(error), error.exit_code)
        if not (failure := _outside_failure(error)):
            raise
        cause = (str(failure) or repr(failure)).splitlines()[0].rstrip(".")
        return _stop(f"{cause}. Put that right, then run the same command again.", 1)
    return 0


def _noted_interruptions() -> list[int]:
    """Note each Ctrl-C as it comes, because DuckDB, numba and an import under way turn it into errors of their own."""
    noted = []

    def interrupt(number: int, _frame: object) -> None:
        noted.append(number)
        raise KeyboardInterrupt

    def report_unraisable(failure: "sys.UnraisableHookArgs") -> None:
        if isinstance(failure.exc_value, KeyboardInterrupt):  # it came in a callback, where Python would drop it
            signal.setitimer(signal.ITIMER_REAL, 0.01)
        elif not noted:
            sys.__unraisablehook__(failure)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
        signal.signal(signal.SIGALRM, interrupt)
        sys.unraisablehook = report_unraisable
    return noted


def _outside_failure(error: BaseException | None) -> BaseException | None:
    """Find the failure of a disk, a server or the memory that lies behind an error, if one does."""
    while error and not isinstance(error, OSError) and type(error).__name__ not in OUTSIDE_FAILURES:
        error = error.__cause__
    return error


def _stop(message: str, exit_code: int) -> int:
    print(f"wardrisk: {masked(message)}", file=sys.stderr)
    return exit_code
