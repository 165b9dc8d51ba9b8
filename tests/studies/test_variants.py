import pytest

from jaxmh.algorithms import DE, PSO, Crisscross
from jaxmh.engine import Algorithm, static
from jaxmh.studies import grid
from jaxmh.studies.variants import named


def test_a_variant_is_named_by_what_differs_from_the_defaults():
    crossed = Crisscross(base=DE(population_size=9))
    found = named(["DE", DE(crossover_rate=0.75), PSO, crossed, {"mine": "pso"}])
    assert list(found) == [
        "de",
        "de(crossover_rate=0.75)",
        "pso",
        "crisscross-de(base__population_size=9)",
        "mine",
    ]


def test_a_grid_reaches_into_a_strategy():
    variants = grid(Crisscross(base=DE()), pair_rate=[0.1, 0.6], base__crossover_rate=[0.3, 0.4])
    values = [(v.pair_rate, v.base.crossover_rate) for v in variants.values()]
    assert values == [(0.1, 0.3), (0.1, 0.4), (0.6, 0.3), (0.6, 0.4)]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: named(["de", "DE"]), "Two algorithms are called 'de'"),
        (lambda: named([]), "at least one"),
        (lambda: named({"two\nlines": "de"}), "one line"),
        (lambda: grid("de", crosover_rate=[0.1]), "crossover_rate"),
        (lambda: grid("de", crossover_rate=[]), "not 0"),
        (lambda: grid("de", crossover_rate=range(1000), population_size=range(1000)), "10,000"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_variants_with_one_label_are_all_kept():
    class Scheduled(Algorithm):
        schedule: object = static(None)

    assert len(grid(Scheduled(), schedule=[lambda t: t, lambda t: 1 - t])) == 2
