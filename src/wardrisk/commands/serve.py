"""`serve`: serve the champion through MLflow's own server, to this machine only."""

from dataclasses import dataclass

from wardrisk.commands.overrides import parsed, study_name, take_options
from wardrisk.commands.ui import Port
from wardrisk.outputs import Outputs
from wardrisk.terminal import console
from wardrisk.tracking.servers import HOST, serve_model


@dataclass
class Options:
    port: Port = 5001


def main(arguments: list[str]) -> None:
    given = parsed(arguments)
    port = take_options(Options, given, "study").port
    outputs = Outputs(study_name(given))

    from wardrisk.tracking.registry import Registry

    registry = Registry(outputs)
    version = registry.version()
    label = ", trained on SYNTHETIC data," * registry.load_usable(version.run_id).facts.synthetic
    console.print(
        f"Version {version.number} of {outputs.study}{label} will answer at http://{HOST}:{port}/invocations."
    )
    serve_model(registry.store.uri, outputs.study, str(version.number), port)
