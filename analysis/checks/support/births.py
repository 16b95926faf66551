"""Tests over births. Given its parent population each is independent, so their residuals form a martingale."""

import math

import pandas as pd

from analysis.checks.support.assumptions import EVERY_CHILD_LIVES, NO_LIMITS, broken, require_trees
from analysis.checks.support.samples import ISLAND_GENERATION, RunSample
from analysis.verdicts import Finding, exact_mean
from sgp.errors import InputError

TOLERANCE = 0.01  # of the predicted mean, in one generation


def bias(quantity: str, terms: pd.DataFrame, among: int = 1) -> Finding:
    """Judges by rule E the relative gap between a trait's mean at birth and its predicted mean.

    A row of `terms` is a batch of `births` with the `predicted` and `measured` mean of a trait, the sum of the births'
    `squares` about the prediction, and the `scale` that errors are relative to, which was known before they were born.
    """
    births = terms["births"].sum()
    gap = (terms["births"] * (terms["measured"] - terms["predicted"]) / terms["scale"]).sum() / births
    error = math.sqrt((terms["squares"] / terms["scale"] ** 2).sum()) / births
    return exact_mean(quantity, 0.0, float(gap), float(error), TOLERANCE, among)


def size_terms(sample: RunSample) -> pd.DataFrame:
    """The `breeding` rows with the columns that `bias` needs, and the mean sizes before and after each generation.

    Where selection has no exact probabilities, the prediction starts from the parents that were drawn.
    """
    require_trees(sample)
    sizes = sample["generations"][[*ISLAND_GENERATION, "mean_size"]]
    rows = sample["breeding"].merge(sizes, on=ISLAND_GENERATION).sort_values(ISLAND_GENERATION)
    if rows.empty:
        raise InputError(
            "this check needs runs that bred: raise budget.generations, or set budget.stop_on_success=false"
        )
    births, before = rows["births"], rows["population_nodes"] / rows["population"]
    selected = rows["expected_size"].fillna(rows["parent_nodes"] / births)
    # A mutation of unknown mean is taken as it came, and so drops out of the test.
    mutated = rows["mutation_expected"].fillna(rows["mutation_change"])
    proposed = (rows["parent_nodes"] + rows["crossover_change"] + rows["mutation_change"]) / births
    living = (rows["mean_size"] * rows["population"] - rows["elite_nodes"]) / (rows["population"] - rows["elites"])
    return rows.assign(
        before=before,
        selected=selected,
        predicted=selected + mutated / births,
        measured=proposed if birth_filters(sample) else living,
        living=living,
        squares=rows["prediction_squares"].fillna(rows["crossover_squares"]) + rows["mutation_squares"].fillna(0),
        scale=rows["expected_size"].fillna(before),
    )


def transmission_terms(terms: pd.DataFrame) -> pd.DataFrame:
    """Returns the terms for the prediction that crossover proposes no change in size."""
    change = terms["crossover_change"] / terms["births"]
    return terms.assign(predicted=0.0, measured=change, squares=terms["crossover_squares"])


def without_selection(terms: pd.DataFrame) -> pd.DataFrame:
    """Returns the terms for the wrong prediction that every parent is equally likely."""
    return terms.assign(predicted=terms["predicted"] + terms["before"] - terms["selected"])


def birth_filters(sample: RunSample) -> list[str]:
    """Returns a line for each setting that can keep a proposed child out of the next population."""
    return broken(sample, NO_LIMITS | EVERY_CHILD_LIVES)


def untested(terms: pd.DataFrame) -> list[str]:
    """Returns a note for each part of the prediction that these runs have no exact value for."""
    gaps = {
        "expected_size": "Selection has no exact probabilities in a steady state, so only transmission is checked.",
        "mutation_expected": "The mean size of a mutation is unknown at this engine.mutation_depth; it is not checked.",
    }
    return [text for column, text in gaps.items() if terms[column].isna().any()]
