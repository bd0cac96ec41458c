"""`wardrisk stage STAGE STUDY`: one stage of dvc.yaml. DVC calls it; users do not need to."""

from importlib import import_module

from wardrisk.errors import InputError
from wardrisk.files import read_typed
from wardrisk.outputs import Outputs
from wardrisk.pipeline.dependencies import CODE, write_dependencies
from wardrisk.pipeline.workspace import holding
from wardrisk.settings.settings import Settings


def main(arguments: list[str]) -> None:
    if len(arguments) != 2 or arguments[0] not in ("configure", *CODE, "track"):
        raise InputError("`wardrisk stage STAGE STUDY` is for dvc.yaml. Use `wardrisk run`.")
    stage, outputs = arguments[0], Outputs(arguments[1])
    with holding("stage", wait=-1):  # a stage can outlive the command that started it
        if stage == "configure":
            from wardrisk.commands.compose import compose_settings
            from wardrisk.commands.overrides import in_force

            write_dependencies(outputs, compose_settings(*in_force({"study": outputs.study})))
        else:
            print(f"{outputs.study}: {stage}", flush=True)
            import_module(f"wardrisk.pipeline.stages.{stage}").run(outputs, read_typed(outputs.settings, Settings))
