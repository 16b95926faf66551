"""Offers Hydra each engine, problem, cluster and tracker as an option of its group, with no file for it.

Hydra's `ConfigStore` would do the same, but it is global, and so would show them to a user's own Hydra program.
"""

from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf

from islands.config.groups import CHOICES


class RegisteredChoices(ConfigSource):
    """Acts as if there were a file GROUP/NAME.yaml with the one line `name: NAME` for each choice."""

    @staticmethod
    def scheme() -> str:
        return "sgp-registry"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path.strip("/") in CHOICES

    def is_config(self, config_path: str) -> bool:
        group, name = _group_and_name(config_path)
        return name in CHOICES.get(group, ())

    def load_config(self, config_path: str) -> ConfigResult:
        config = OmegaConf.create({"name": _group_and_name(config_path)[1]})
        return ConfigResult(self.provider, self.full_path(), config, {"package": None})

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return [] if results_filter == ObjectType.GROUP else sorted(CHOICES[config_path.strip("/")])


def _group_and_name(config_path: str) -> tuple[str, str]:
    group, _, name = config_path.removesuffix(".yaml").rpartition("/")
    return group, name
