"""`auto`, jSO and L-SRTDE against the published winners of CEC2017, and against each other."""

import argparse
from collections.abc import Sequence

import numpy as np
import pandas as pd

import jaxmh
from benchmarks import scores
from benchmarks.scores import beyond_chance, three_digits, wins_ties_losses
from benchmarks.suites import suite
from jaxmh.cli.main import launch
from jaxmh.engine import SOLVED_ERROR

# The competitions' budgets.
CONTESTS = {
    "cec2017-30": 300_000,
    "cec2017-10": 100_000,
    "cec2017-50": 500_000,
    "cec2022-10": 200_000,
    "cec2022-20": 1_000_000,
}


def errors(contest: str, arguments: argparse.Namespace) -> pd.DataFrame:
    """Return the mean, deviation and count of the errors, by algorithm and function."""
    name, dim = contest.split("-")
    study = jaxmh.Study(
        arguments.algorithms,
        suite(name, int(dim)).values(),
        arguments.runs,
        CONTESTS[contest],
        arguments.seed,
        f"{arguments.out}/{contest}",
    )
    runs = study.run(progress=True).runs
    runs["function"] = runs["problem"].str.rpartition("-f")[2].astype(int)
    runs["error"] = runs["error"].where(runs["error"] >= SOLVED_ERROR, 0)
    return runs.groupby(["algorithm", "function"])["error"].agg(["mean", "std", "count"])


def beside_the_winners(ours: pd.DataFrame) -> None:
    winners = scores.published("cec2017_winners_d30").set_index(["algorithm", "function"])
    published, means = winners["mean"].unstack(0), ours["mean"].unstack(0)
    print(means.join(published.add_suffix(" (published)")).to_string(float_format="{:.3g}".format))
    for name in means:
        print(f"{name}, wins / ties / losses:", wins_ties_losses(means[name], published).to_dict())
    for name in published.columns[published.columns.str.lower().isin(means.columns)]:
        theirs = winners.loc[name]
        own = ours.loc[name.lower()].loc[theirs.index]
        gap = three_digits(own["mean"]) - three_digits(theirs["mean"])
        differs = beyond_chance(gap, own["std"], own["count"], theirs["std"], theirs["runs"])
        print(
            f"{name} agrees with its authors' on {np.sum(~differs)} of {len(differs)} functions; "
            f"it differs on {theirs.index[differs].tolist()}"
        )


def run(arguments: argparse.Namespace) -> int:
    for contest in arguments.contests:
        found = errors(contest, arguments)
        ranks = three_digits(found["mean"]).unstack(0).rank(axis=1).mean()
        print(f"{contest}, mean ranks:", ranks.round(2).to_dict())
        if contest == "cec2017-30":
            beside_the_winners(found)
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.champions", description=__doc__)
    parser.add_argument("--contests", nargs="+", choices=CONTESTS, default=CONTESTS)
    parser.add_argument("--algorithms", nargs="+", default=["auto", "jso", "l-srtde"])
    parser.add_argument("--runs", type=int, default=25)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="results/champions")
    return launch(run, parser.parse_args(argv))


if __name__ == "__main__":
    raise SystemExit(main())
