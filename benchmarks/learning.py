"""The strength of learned players with the one setting: the worst of some training seeds."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass

from measuring import ROOT, Figure, cardlab, cell_of, scratch

from cardlab.pipeline.analysis.pairing import of_means
from cardlab.pipeline.studies.playtest.cells import match
from cardlab.sims.agents.learned.budget import DEFAULT_SECONDS, games_in
from cardlab.sims.sampling.chunk import play_chunk
from cardlab.sims.sampling.preparation import make_here

GAMES = ROOT / "tests/games"
SEEDS = range(int(os.environ.get("SEEDS", 3)))
SECONDS = float(os.environ.get("SECONDS_OF_TRAINING", DEFAULT_SECONDS))
DEALS = 6000


def own(name: str) -> str:
    (file,) = GAMES.glob(f"*/{name}.py")
    decks = [path for path in file.parent.glob(f"{name}.*") if path.suffix != ".py"]
    return " ".join([f"game={file}", *(f"deck={deck}" for deck in decks)])


@dataclass(frozen=True)
class Contest:
    name: str
    words: str
    result: str = ""  # wins or score. By default, what the game's goal is
    has_rivals: bool = True


DESIGNERS = [
    Contest("Knock", own("knock")),
    Contest("Bower", own("bower"), "wins"),
    Contest("Bento", own("bento")),
    Contest("Flare", own("flare_told"), has_rivals=False),
    Contest("Moles", own("moles_told")),
    Contest("Fib", own("fib")),
    Contest("Realm", own("realm")),
]
HEARTS, GIN = "game=hearts", "game=gin_rummy game.throw_back=true"
CLASSICS = [
    Contest("Hearts", HEARTS),
    Contest("Gin Rummy", GIN),
    *(
        Contest(name, f"game={name.lower().replace(' ', '_')}")
        for name in ("Go Fish", "Goofspiel", "Euchre", "Cribbage", "Scopa", "President")
    ),
]


def learners(words: str) -> tuple[str, str]:
    """From the rules alone, and from the game's first rule of thumb."""
    cell = cell_of(words)
    plain, from_rule = (f"learned:{games_in(cell, SECONDS, one)}" for one in (False, True))
    return plain, f"{from_rule}+{cell.shape.rules_of_thumb[0]}"


def result(contest: Contest, guest: str, seed: int) -> tuple[float, float]:
    """Over all seats, among the rule of thumb. Partners are of the guest's kind."""
    cell = cell_of(f"{contest.words} seed={seed}")
    make_here(
        cell := match(cell, guest, cell.shape.rules_of_thumb[0] if contest.has_rivals else guest)
    )
    what = contest.result or ("wins" if cell.wants_wins else "score")
    sums = play_chunk(cell, 0, DEALS).moments[f"guest {what}"]
    scale = cell.outcomes[f"p1_{what}"].scale
    found = of_means(sums, lambda means: means[1] / means[0] / scale)
    return found.value, found.se


def rows(contests: list[Contest]) -> Iterator[str]:
    for contest in contests:
        rule = cell_of(contest.words).shape.rules_of_thumb[0]
        even = "{:.3f} ± {:.3f}".format(*result(contest, rule, 0))
        for guest in learners(contest.words):
            began = time.process_time()
            worst = min(result(contest, guest, seed) for seed in SEEDS)
            each = (time.process_time() - began) / len(SEEDS)
            yield (
                f"| {contest.name}: `{guest}` | **{worst[0]:.3f}** ± {worst[1]:.3f} "
                f"| `{rule}` gets {even}; {DEALS:,} deals; {each:.0f} core-seconds |"
            )


def cores() -> Iterator[Figure]:
    words = f"{own('realm')} trials=10 log=false bots=learned:"
    with scratch() as folder:
        cardlab(folder, f"{words}100")  # compiles
        one, two = (cardlab(folder, f"{words}100000 cluster.workers={n}") for n in (1, 2))
    yield Figure("One training of Realm on one core, to two", [(one, two)], "s")
