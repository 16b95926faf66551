"""Shares of behaviours and of errors, by the length of random programs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.checks.support.behaviour_laws import AND_OR, INPUTS, XOR, nand_laws, register_law
from analysis.checks.support.behaviours import BehaviourSampler
from analysis.checks.support.error_classes import ErrorsBySize, class_names, classes_of, counts_in
from analysis.figures import WIDTH, label, plain_ticks

_MOST_CLASSES = 6


def frame(figure: Figure) -> list[Axes]:
    """Returns six panels of shares against length."""
    figure.set_size_inches(WIDTH, 5.2)
    panels = list(figure.subplots(2, 3).flat)
    for place, axes in enumerate(panels):
        axes.set(xscale="log", xlabel="length", ylabel="share of programs" * (place % 3 == 0))
        plain_ticks(axes.xaxis)
    return panels


def draw_chain(axes: Axes, sampler: BehaviourSampler, lengths: Sequence[int]) -> None:
    """Plots how often linear AND and OR programs compute some functions, by length, beside the exact law."""
    laws = {length: register_law(AND_OR, length) for length in range(1, lengths[-1] + 1)}
    counts = {length: sampler.of_instructions(AND_OR, length) for length in lengths}
    tables = {"m0 AND m1": INPUTS[0] & INPUTS[1], "a copy of m1": INPUTS[1]}
    _draw_law(axes, "AND and OR on two bits", laws, counts, tables)


def draw_nand_trees(axes: Axes, sampler: BehaviourSampler, sizes: Sequence[int]) -> None:
    """Plots how often NAND trees compute some functions, by size, beside the exact law."""
    laws = {size: law for size, law in nand_laws(sizes[-1]).items() if size >= sizes[0]}
    counts = {size: sampler.of_nand_trees(size) for size in sizes}
    _draw_law(axes, "NAND trees", laws, counts, {"always true": 0b1111, "d0": INPUTS[0], "XOR": XOR})


def draw_constants(axes: Axes, sampler: BehaviourSampler, inputs: int, registers: int, lengths: Sequence[int]) -> None:
    """Plots how often linear programs are constant, by length, with and without protected inputs."""
    for name, is_protected in (("unprotected inputs", False), ("protected inputs", True)):
        counts = np.array([sampler.of_linear_programs(inputs, registers, is_protected, length) for length in lengths])
        axes.plot(lengths, (counts[:, 0] + counts[:, -1]) / sampler.programs, "o:", label=name)
    axes.set(title="constant linear programs", ylim=(0, 1.35), yticks=[0, 0.5, 1])
    axes.legend(loc="upper left")


def draw_errors(axes: Axes, name: str, by_size: ErrorsBySize) -> None:
    """Plots the shares of the commonest classes of error, by size."""
    cuts = classes_of(by_size[max(by_size)])
    shares = np.array([counts_in(cuts, errors) / len(errors) for errors in by_size.values()])
    common = np.sort(np.argsort(-shares[-1], kind="stable")[:_MOST_CLASSES])
    axes.plot(list(by_size), shares[:, common], "o:", label=np.array(class_names(cuts))[common].tolist())
    axes.set(title=label(name), ylim=(0, 1.05))
    axes.legend(fontsize="small", labelspacing=0.1, loc="center right" if shares[-1].max() > 0.6 else "upper right")


def _draw_law(
    axes: Axes, title: str, laws: dict[int, np.ndarray], counts: dict[int, np.ndarray], tables: dict[str, int]
) -> None:
    """Draws the exact shares as lines, and the measured ones as dots."""
    for colour, (name, table) in enumerate(tables.items()):
        axes.plot(list(laws), [law[table] for law in laws.values()], color=f"C{colour}", label=name)
        axes.plot(list(counts), [each[table] / each.sum() for each in counts.values()], "o", color=f"C{colour}")
    axes.set_title(title)
    axes.legend()
