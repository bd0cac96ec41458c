"""`reproduce`: fetch a registered model's data by its recorded hashes, retrain, and compare the predictions."""

from dataclasses import dataclass

from wardrisk.commands.overrides import parsed, study_name, take_options, validated
from wardrisk.errors import InputError, Refused
from wardrisk.outputs import Outputs
from wardrisk.pipeline.versions import VERSIONED, code_version, file_md5
from wardrisk.pipeline.workspace import workspace_lock
from wardrisk.settings.settings import Settings
from wardrisk.terminal import console


@dataclass
class Options:
    version: int | None = None


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    options = take_options(Options, given, "study")
    name = study_name(given)
    outputs = Outputs(f"{name}.reproduced")  # no study's name has a dot

    from wardrisk.pipeline.fetch import fetch
    from wardrisk.pipeline.stages import train, tune
    from wardrisk.tracking.registry import Registry

    with workspace_lock():
        registry = Registry(Outputs(name))
        version = registry.version(options.version)
        facts = registry.load(version.run_id).facts
        if facts.recalibrated:
            raise InputError(f"Version {version.number} is a recalibration. Reproduce the version that it came from.")
        data = outputs.tables.parent
        inputs = {file: label for file, label in VERSIONED.items() if label != "predictions"}
        fetch({data / file: facts.hashes[label] for file, label in inputs.items() if label in facts.hashes})
        if not facts.hashes.keys() >= set(inputs.values()):
            raise Refused(
                f"The data of version {version.number} is in {data}, but only the release that trained it, "
                f"wardrisk {facts.code_version}, can train it again."
            )
        settings = validated(Settings, registry.config(version.run_id))
        tune.run(outputs, settings)
        train.run(outputs, settings)

    if file_md5(outputs.predictions) != facts.hashes["predictions"]:
        raise Refused(
            f"The data of version {version.number} is in {data}, but retraining gave other predictions. "
            f"It was trained with wardrisk {facts.code_version}, and this is {code_version()}. "
            "Check the code and the pinned libraries."
        )
    console.print(
        f"{name}: version {version.number} is reproduced in {data}. The predictions are equal, byte for byte."
    )
