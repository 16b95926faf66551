"""A program that submits a plan of empty runs to SLURM, and prints the numbers of its jobs."""

SUBMIT = """
import json, sys
from pathlib import Path
from islands.clusters.settings import Slurm
from islands.clusters.slurm import submit
from sgp.record.plans import Plan, Setup
out, pending, settings = json.loads(sys.argv[1])
plan = Plan([Setup("a", "b", "{}", list(range(pending)))], [])
print(*submit(Slurm(**settings), Path(out), plan, pending, lambda line: print(line, file=sys.stderr)))
"""
