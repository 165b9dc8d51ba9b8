"""Sets a finished `benchmarks.cec2017` study beside Table 3 of the ECPO paper, as Markdown."""

import argparse
from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks import scores
from benchmarks.scores import beyond_chance
from jaxmh.studies import Results

PAPER_RUNS = 30
MISPRINTED = 4  # the paper's row for this function holds a second set of Rastrigin results


def published() -> pd.DataFrame:
    """Return Table 3 as errors, indexed by algorithm and official function number."""
    table = scores.published("ecpo_table3")
    # Five digits were printed, with the optimum included.
    table["rounding"] = 0.5 * 10 ** (np.floor(np.log10(table["mean"])) - 4)
    table["mean"] -= 100 * table["function"]
    return table.set_index(["algorithm", "function"])


def side_by_side(runs: pd.DataFrame) -> pd.DataFrame:
    """Return a row per cell. Variants such as ``ecpo(greedy=False)`` meet their algorithm's row."""
    runs = runs.assign(function=runs["problem"].str.removeprefix("cec2017-f").astype(int))
    cells = runs.groupby(["algorithm", "function"], sort=False)["error"].agg(
        ["mean", "std", "count"]
    )
    cells = cells.reset_index()
    cells["family"] = cells["algorithm"].str.partition("(")[0]
    cells = cells.join(published().add_suffix("_paper"), ["family", "function"], "inner")

    # An error that the paper's digits cannot tell from zero counts as their last half unit.
    floored = cells[["mean", "mean_paper"]].clip(lower=cells["rounding_paper"], axis=0)
    cells["log_ratio"] = np.log10(floored["mean"] / floored["mean_paper"])
    gap = ((cells["mean"] - cells["mean_paper"]).abs() - cells["rounding_paper"]).clip(lower=0)
    cells["differs"] = beyond_chance(
        gap, cells["std"], cells["count"], cells["std_paper"], PAPER_RUNS
    )
    return cells


def verdicts(cells: pd.DataFrame) -> pd.DataFrame:
    """Return a row per algorithm, without the misprinted function."""
    cells = cells[cells["function"] != MISPRINTED]
    columns = {
        "mean abs log10 ratio": cells["log_ratio"].abs(),
        "mean rank": cells.groupby("function")["mean"].rank(),
        "paper's mean rank": cells.groupby("function")["mean_paper"].rank(),
    }
    counts = {
        "agrees": ~cells["differs"],
        "ours lower": cells["differs"] & (cells["log_ratio"] < 0),
        "ours higher": cells["differs"] & (cells["log_ratio"] > 0),
    }
    name = cells["algorithm"]
    return pd.DataFrame(counts).groupby(name).sum().join(pd.DataFrame(columns).groupby(name).mean())


def means(cells: pd.DataFrame) -> pd.DataFrame:
    """Return "ours / paper's" mean errors: a row per function, a column per algorithm."""
    text = cells["mean"].map("{:.3g}".format) + " / " + cells["mean_paper"].map("{:.3g}".format)
    text = text.str.replace(r"e\+?0?", "e", regex=True) + np.where(cells["differs"], " ≠", "")
    table = cells.assign(text=text).pivot(index="function", columns="algorithm", values="text")
    return table[cells["algorithm"].unique()]


def markdown(table: pd.DataFrame) -> str:
    table = table.round(3).reset_index()
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.ecpo_table3", description=__doc__)
    parser.add_argument("folder", help="a study at D = 30 with 300,000 evaluations")
    runs = Results.load(parser.parse_args(argv).folder).runs
    cells = side_by_side(runs[runs["dim"] == 30])
    print(markdown(verdicts(cells).sort_values("mean abs log10 ratio")), end="\n\n")
    print(markdown(means(cells)))


if __name__ == "__main__":
    main()
