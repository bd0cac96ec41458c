"""What every run records of where it came from."""

from dataclasses import dataclass, field
from typing import Any

CONFIG = "config.yaml"  # the artifact that holds a run's settings


@dataclass(frozen=True)
class Lineage:
    fingerprint: str  # a hash of its inputs and settings, so that the same work is logged once
    config: dict[str, Any]
    code_version: str
    hashes: dict[str, str]  # DVC's hashes of the tables, the split and so on
    synthetic: bool
    earlier: dict[str, str] = field(default_factory=dict)  # the fingerprint of each stage before it

    @property
    def tags(self) -> dict[str, str]:
        study = self.config["study"]
        return {
            "fingerprint": self.fingerprint,
            "code_version": self.code_version,
            "synthetic": str(self.synthetic).lower(),
            "retrospective": str(study["retrospective"]).lower(),
            **{f"dvc.{name}": value for name, value in self.hashes.items()},
        }

    @property
    def parameters(self) -> dict[str, Any]:
        return dotted({key: self.config[key] for key in ("seed", "source", "study", "tuning")})


def dotted(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten nested settings into the keys that override them.

    >>> dotted({"source": {"delays": {"labs": "2h"}}, "seed": 0})
    {'source.delays.labs': '2h', 'seed': 0}
    """
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
