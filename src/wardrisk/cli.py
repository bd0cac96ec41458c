"""The `wardrisk` command. It reads the command's name before importing anything, so help is instant."""

import atexit
import gc
import sys
from difflib import get_close_matches
from importlib import import_module

from wardrisk.errors import InputError, WardriskError

PIPELINE = "[study=NAME] [source=NAME source.path=DIR] [KEY=VALUE ...] [reset=true] [--multirun]"
EXTRACT = "[study=NAME] [source=NAME source.path=DIR]"
COMMANDS = {
    "init": ("DIR", "Write a workspace for an installed wardrisk"),
    "demo": ("[KEY=VALUE ...]", "Run both studies on a synthetic hospital, from records to a ward list"),
    "simulate": ("out=DIR [source.admissions=N] [source.seed=N] [source.until=TIME]", "Write a synthetic hospital"),
    "run": (PIPELINE, "Run a study's whole pipeline: prepare, tune, train, report"),
    "prepare": (PIPELINE, "Run it up to the cohort, split and features"),
    "tune": (PIPELINE, "Run it up to tuning"),
    "train": (PIPELINE, "Run it up to the fitted models and their metrics"),
    "report": (PIPELINE, "Run it up to the report"),
    "grid": (f"{EXTRACT} [grid.splits=N] [KEY=VALUE ...]", "Run the factorial experiment over repeated random splits"),
    "promote": ("[study=NAME] [model=NAME | run=ID | version=N] [force=true]", "Make a model the study's champion"),
    "score": (f"out=FILE [at=TIME] {EXTRACT}", "List the champion's risk for every eligible patient in hospital"),
    "monitor": (f"[at=TIME] [weeks=N] {EXTRACT}", "Check the champion for drift and loss of performance"),
    "validate": (f"{EXTRACT} [version=N] [recalibrate=true]", "Judge a registered model on other data"),
    "reproduce": ("[study=NAME] [version=N]", "Fetch a registered model's data by its hashes, and retrain it"),
    "ui": ("[port=5000]", "Start the MLflow UI on loopback"),
    "serve": ("[study=NAME] [port=5001]", "Serve the champion through MLflow, on loopback"),
}
# What DuckDB, MLflow and the databases raise for a full disk, too little memory or a server that does not answer.
OUTSIDE_FAILURES = ("IOException", "MemoryError", "MlflowException", "OperationalError", "OutOfMemoryException")
EXIT_CODES = "Exit codes: 0 done, 1 failed, 2 bad input, 3 refused by a safeguard, 75 busy, 130 interrupted."


def main() -> int:
    command, *arguments = sys.argv[1:] or ["--help"]
    # The libraries' imports make millions of lasting objects, which the collector would search again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        if command in ("help", "-h", "--help"):
            listing = (f"  {name:<10} {about}" for name, (_, about) in COMMANDS.items())
            print("Usage: wardrisk COMMAND [KEY=VALUE ...]", "", *listing, "", EXIT_CODES, sep="\n")
        elif command not in (*COMMANDS, "stage"):
            guess = "".join(f"Did you mean `{name}`? " for name in get_close_matches(command, COMMANDS, 1))
            raise InputError(f"There is no command {command!r}. {guess}`wardrisk --help` lists them.")
        elif command in COMMANDS and {"-h", "--help"} & set(arguments):
            print(f"Usage: wardrisk {command} {COMMANDS[command][0]}\n\n{COMMANDS[command][1]}.")
        elif COMMANDS.get(command, ("",))[0] == PIPELINE:
            import_module("wardrisk.commands.run").main(arguments, command)
        else:
            import_module(f"wardrisk.commands.{command}").main(arguments)
    except WardriskError as error:
        return _stop(str(error), error.exit_code)
    except KeyboardInterrupt:
        return _stop("" if command == "stage" else "Interrupted. The same command finishes the job.", 130)
    except Exception as error:
        if not isinstance(error, OSError) and type(error).__name__ not in OUTSIDE_FAILURES:
            raise
        cause = (str(error) or repr(error)).splitlines()[0].rstrip(".")
        return _stop(f"{cause}. Put that right, then run the same command again.", 1)
    return 0


def _stop(message: str, exit_code: int) -> int:
    if message:
        print(f"wardrisk: {message}", file=sys.stderr)
    return exit_code
