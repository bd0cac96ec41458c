"""What `wardrisk run --help` shows below its usage: the studies, sources and models, and the settings in force."""

from contextlib import suppress
from pathlib import Path

import yaml

from wardrisk.commands.compose import CONF, options_of
from wardrisk.commands.jobs import composed_job, job_for
from wardrisk.commands.overrides import DEFAULT_STUDY, parsed
from wardrisk.commands.run import settings_as_yaml
from wardrisk.errors import InputError
from wardrisk.pipeline.params import saved_studies
from wardrisk.pipeline.workspace import TEMPLATE

OVERRIDES = """\
Overrides, in Hydra's grammar. They are saved in params.yaml, and later commands repeat them:
  KEY=VALUE              Set a value, as in study.predict_at=72h or study.models=[curated,emr]
  ~KEY                   Forget a saved override, or else delete the key
  model@models.NAME=FILE Load a file of conf/model/ under another name
  reset=true             Forget all of the study's saved overrides
  --multirun             Run every combination of values such as seed=1,2 or range(3) or choice(1,2)
  --cfg job              Print the settings, and run nothing"""


def main(arguments: list[str]) -> None:
    conf = CONF if (CONF / "config.yaml").exists() else TEMPLATE / CONF
    print("\nStudies (study=NAME):")
    for name in options_of(conf, "study"):
        print(f"  {name:<28}{_title(conf / 'study' / f'{name}.yaml')}")
    try:
        given = parsed([word for word in arguments if "=" in word or word.startswith("~")])
        job = job_for(given) if conf == CONF else composed_job(given.get("study", DEFAULT_STUDY), given, conf)
        settings = f"Settings of {job.name}:\n\n{settings_as_yaml(job)}"
        for name, study in saved_studies().items() if conf == CONF else ():
            if name != study.choices["study"]:
                print(f"  {name:<28}Your variant of {study.choices['study']}")
    except InputError as error:
        settings = f"The settings cannot be shown. {error}\n"
    print(f"\nSources (source=NAME): {', '.join(options_of(conf, 'source'))}")
    print(f"\nModels (study.models=[NAME,...]): {', '.join(options_of(conf, 'model'))}")
    print(f"\n{OVERRIDES}\n\n{settings}", end="")


def _title(path: Path) -> str:
    with suppress(yaml.YAMLError, KeyError, TypeError):
        return str(yaml.safe_load(path.read_bytes())["title"])
    return ""
