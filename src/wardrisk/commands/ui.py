"""`ui`: start the MLflow UI, for this machine only."""

import os
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from wardrisk.commands.overrides import parsed, study_name, take_options
from wardrisk.outputs import Outputs
from wardrisk.terminal import console
from wardrisk.tracking.servers import address_of_runs, start_ui

Port = Annotated[int, Field(ge=1, le=65535)]


@dataclass
class Options:
    port: Port = 5000


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    port = take_options(Options, given, "study").port
    if os.environ.get("MLFLOW_TRACKING_URI", "").startswith(("http:", "https:")):
        console.print("The runs are on the server that MLFLOW_TRACKING_URI names. Open that address.")
        return
    outputs = Outputs(study_name(given))
    console.print(f"In a few seconds, open {address_of_runs(outputs.store, outputs.study, port)}")
    start_ui(outputs.store, port)
