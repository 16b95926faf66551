"""How long commands take that have little to do, once the kernels are compiled."""

import secrets
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.support.commands import PYTHON, SGP, seconds_of
from benchmarks.support.options import Options
from benchmarks.support.ours import scratch
from benchmarks.support.tables import number, show
from islands.clusters.node import LOOPBACK, RAY_PRIVACY_VARIABLES

HELP = "--help"
TINY = "run problem=quartic engine.population=50 budget.generations=5 cluster=inline tracking=off"
DEFAULT, DEMO = "run", "run experiment=demo"
ABOUT = 1.2  # how far a time may exceed a target that is stated as "about"
OVER_RAY_SECONDS = 3


def main(options: Options) -> None:
    for arguments in (TINY, f"{DEMO} cluster=inline tracking=off"):
        sgp_seconds(arguments)
    rounds = [[*map(sgp_seconds, (HELP, TINY, DEFAULT, DEMO)), bare_ray_seconds()] for _ in options.seeds]
    helping, tiny, default, demo, ray = map(median, zip(*rounds, strict=True))
    limit = ray + OVER_RAY_SECONDS
    over_ray = f"`ray.init` + {OVER_RAY_SECONDS} s = {number(limit)} s"
    rows: list[dict[str, object]] = [
        {"Command": f"`sgp {arguments}`", "Seconds": seconds, "Target": target, "Met": seconds <= most}
        for arguments, seconds, target, most in (
            (HELP, helping, "about 0.5 s", 0.5 * ABOUT),
            (TINY, tiny, "about 2 s", 2 * ABOUT),
            (DEFAULT, default, over_ray, limit),
            (DEMO, demo, over_ray, limit),
        )
    ]
    show("From the start of a command to its exit.", [*rows, {"Command": "a bare `ray.init`", "Seconds": ray}])


def sgp_seconds(arguments: str) -> float:
    with scratch() as folder:
        return seconds_of([SGP, *arguments.split()], folder)


def bare_ray_seconds() -> float:
    """With the protections of sgp's own nodes: loopback alone, a token, and no questions to cloud metadata."""
    with tempfile.TemporaryDirectory(prefix="sgp", dir="/tmp") as name:  # short, for the sake of Ray's sockets
        folder = Path(name)
        (folder / "ray_bootstrap_config.yaml").write_text("{}")
        (folder / "token").write_text(secrets.token_hex(32))
        variables = {
            **RAY_PRIVACY_VARIABLES,
            "HOME": name,
            "RAY_TMPDIR": name,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN_PATH": str(folder / "token"),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        program = f"import ray; ray.init('local', include_dashboard=False, _node_ip_address='{LOOPBACK}')"
        return seconds_of([PYTHON, "-c", program], folder, variables)
