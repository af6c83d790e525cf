"""The strength of learned players with the default setting, for each of some training seeds."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from measuring import ROOT, Figure, cell_of, seconds

from cardlab.pipeline.analysis.pairing import of_means
from cardlab.pipeline.studies.playtest.cells import match
from cardlab.sims.agents.registry import recipes_of
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.preparation import advance, make_here

GAMES, OWN = ROOT / "tests/games", Path(__file__).with_name("rules")
SEEDS = range(int(os.environ.get("SEEDS", 3)))
OH_HELL = "game=oh_hell deck.ranks=7 game.hand=9"
KUHN = "game=kuhn deck.ranks=3 deck.suits=1"
BLIND = f"game={GAMES}/sight/blind_hand.py deck.ranks=3 deck.suits=2 game.talk=point"


def modern(name: str) -> str:
    deck = next(path for path in GAMES.glob(f"modern/{name}.*") if path.suffix != ".py")
    return f"game={GAMES}/modern/{name}.py deck={deck}"


def result(words: str, guest: str, hosts: str, deals: int) -> tuple[float, float]:
    """The guest's share of wins or its points, as the goal says, over all seats."""
    make_here(cell := match(cell_of(words), guest, hosts))
    what = "wins" if cell.wants_wins else "score"
    sums, scale = (
        play_chunk(cell, 0, deals).moments[f"guest {what}"],
        cell.outcomes[f"p1_{what}"].scale,
    )
    found = of_means(sums, lambda means: means[1] / means[0] / scale)
    return found.value, found.se


def row(
    name: str,
    words: str,
    guest: str,
    hosts: str,
    deals: int = 4000,
    seeds: range = SEEDS,
    worst: Callable[..., tuple[float, float]] = min,
) -> str:
    found = [result(f"{words} seed={seed}", guest, hosts, deals) for seed in seeds]
    each = ", ".join(f"{value:.3f}" for value, _ in found)
    figure = "**{:.3f}** ± {:.3f}".format(*worst(found))
    return f"| {name}: `{guest}` among `{hosts}` | {figure} | {each}; {deals:,} deals |"


def figures() -> Iterator[Figure | str]:
    for guest, hosts in (("learned", "money"), ("learned", "forge"), ("learned_rules", "money")):
        yield row("Realm", modern("realm"), guest, hosts)
    for guest, deals in (("learned", 4000), ("exploit", 4000), ("mcts:100+learned", 500)):
        yield row("Oh Hell", OH_HELL, guest, "random", deals)
    yield row("Blind hand", BLIND, "learned", "learned")
    yield row("Kuhn poker", KUHN, "exploit", "learned", 200_000, worst=max)
    make_here(cell := cell_of(f"{modern('realm')} bots=learned:200"))  # compiles
    (recipe,) = recipes_of(cell_of(f"{modern('realm')} bots=learned:100000"))
    trained, played = (
        5000 / seconds(advance, recipe, None),
        5000 / seconds(play_chunk, cell, 10**7, 10**7 + 5000),
    )
    yield Figure(
        "Realm: games of training, to games that are only played", [(trained, played)], "games/s"
    )


def against_rules() -> Iterator[str]:
    """One training each. The last three games were written after the setting was fixed."""
    names = ("bento", "clash", "court", "flare", "moles")
    games = {name: modern(name) for name in names} | {
        p.stem: f"game={p}" for p in sorted(OWN.glob("*.py"))
    }
    for name, words in games.items():
        rule = cell_of(words).rules_of_thumb[0]
        hosts = "learned" if name == "flare" else rule  # partners play with their own kind
        own, se = result(words, rule, rule, 2000)
        yield f"{row(name, words, 'learned', hosts, 2000, range(1))} `{rule}` gets {own:.3f} ± {se:.3f} |"
