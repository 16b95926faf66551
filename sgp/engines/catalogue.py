"""Every engine, by the name that users type."""

from sgp.engines.developmental.settings import CellularSettings, LSystemSettings
from sgp.engines.distributions.settings import AntsSettings, GmpeSettings, PeelSettings, PipeSettings, ScfgSettings
from sgp.engines.grammars.settings import AgeSettings, CgeSettings, GeSettings, GggpSettings
from sgp.engines.graphs.settings import CartesianSettings, PadoSettings
from sgp.engines.linear.settings import LinearSettings, SlpSettings, StackSettings
from sgp.engines.logic.settings import LogicSettings
from sgp.engines.tag.settings import TagSettings
from sgp.search.engine import EngineSettings
from sgp.semantic.guided.preset import RdoSettings
from sgp.semantic.settings import ClimberSettings, GsgpSettings
from sgp.trees.random_settings import RandomSettings
from sgp.trees.settings import TreeSettings

ENGINES: dict[str, type[EngineSettings]] = {
    "tree": TreeSettings,
    "random": RandomSettings,
    "rdo": RdoSettings,
    "gsgp": GsgpSettings,
    "sshc": ClimberSettings,
    "slp": SlpSettings,
    "linear": LinearSettings,
    "stack": StackSettings,
    "cartesian": CartesianSettings,
    "pado": PadoSettings,
    "logic": LogicSettings,
    "ge": GeSettings,
    "age": AgeSettings,
    "cge": CgeSettings,
    "gggp": GggpSettings,
    "tag3p": TagSettings,
    "lsystem": LSystemSettings,
    "cellular": CellularSettings,
    "pipe": PipeSettings,
    "scfg": ScfgSettings,
    "peel": PeelSettings,
    "gmpe": GmpeSettings,
    "ants": AntsSettings,
}
