"""One reading of some results: the statistics behind a report, each computed once."""

from dataclasses import dataclass
from functools import cache, cached_property

import pandas as pd

from jaxmh.studies import statistics
from jaxmh.studies.results import TESTS, Results, find, higher_is_better

_MEANINGS = {
    "error": "final error",
    "best": "final value",
    "held_out_score": "held-out score",
    "search_score": "search score (optimised by the search, so no estimate of accuracy)",
    "features": "number of selected features",
}


@dataclass
class Analysis:
    """Results with the options of `Results.compare`."""

    results: Results
    control: str = ""
    metric: str = ""
    test: str = "rank-sum"
    alpha: float = 0.05
    holm: bool = False

    def __post_init__(self) -> None:
        self.control = self.results.control(self.control)
        self.metric = find(self.metric or self.results.metrics[0], self.results.metrics, "metric")
        self.test = find(self.test, TESTS, "test")
        statistics.check_alpha(self.alpha)
        self.samples = cache(self.results.samples)  # every page of a figure asks for them

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self.results.summary(self.metric)

    @cached_property
    def comparison(self) -> pd.DataFrame:
        return self.results.compare(
            self.control, metric=self.metric, test=self.test, alpha=self.alpha, holm=self.holm
        )

    @cached_property
    def ranks(self) -> pd.DataFrame:
        return self.results.ranks(self.metric)

    @cached_property
    def friedman(self) -> statistics.Friedman | None:
        return statistics.friedman(self.ranks) if min(self.ranks.shape) >= 2 else None

    @cached_property
    def standings(self) -> pd.DataFrame:
        """A row per algorithm, best first. Wins, ties and losses are the control's."""
        table = pd.DataFrame({"mean_rank": self.ranks.mean()}).rename_axis("algorithm")
        table.insert(0, "rank", table["mean_rank"].rank())
        for column, sign in {"wins": "+", "ties": "=", "losses": "-"}.items():
            count = (self.comparison["verdict"] == sign).groupby("rival").sum()
            table[column] = count.astype("Int64")
        if self.friedman and self.control in table.index:
            table = table.join(
                self.friedman.holm(self.control, self.alpha).drop(columns="mean_rank")
            )
        suites = {self.results.definition(problem)["suite"] for problem in self.ranks.index}
        if "cec2017" in suites and len(table) > 1 and self.metric in ("error", "best"):
            table["cec2017_score"] = self.results.cec2017_score()["score"]
        return table.sort_values("mean_rank", kind="stable")

    @property
    def other_metrics(self) -> list[str]:
        """What the problems measure besides the metric compared."""
        return [m for m in self.results.metrics if m not in ("error", "best", self.metric)]


def describe(results: Results, metric: str) -> str:
    """What a metric is, in words."""
    if metric == "error" and (unknown := results.runs["error"].isna()).any():
        return _MEANINGS["best"] if unknown.all() else "final error (value, if no optimum is known)"
    return _MEANINGS.get(metric, metric)


def direction(metric: str) -> str:
    return "higher is better" if higher_is_better(metric) else "lower is better"
