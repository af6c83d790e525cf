"""Our players against OpenSpiel's, which they have never met. Each plays in its own program."""

import statistics
import sys
from collections.abc import Iterator

import pyspiel
from learning import GIN, HEARTS, learners
from measuring import ROOT

import cardlab

sys.path.append(str(ROOT / "tests"))
import spiel

GIN_DEALS, HEARTS_DEALS, SIMULATIONS = 1000, 300, 1000
MOVES_TO_THE_FIRST_TRICK = 1 + 52 + 12


class TheirGinRummy(spiel.GinRummy):
    def on_a_refused_knock(self) -> None:
        """They meld eleven cards before the discard, and so miss a rare knock: from 7s 8s Ac 8c 3d
        7d 8d 6h 7h 8h 9h, the nine leaves ten. Our player then goes without."""
        self.ours.apply("play on")


def their_gin_move(mirror: spiel.GinRummy, bot: pyspiel.Bot) -> None:
    action = bot.step(mirror.state)
    if action == mirror.KNOCK and "pass" in mirror.options():
        mirror.apply("upcard")
        return
    knocks = action == mirror.KNOCK
    mirror.apply(mirror.option_for(bot.step(mirror.state.child(action)) if knocks else action))
    if mirror.discard:
        mirror.apply(
            min(mirror.options(), key=lambda o: (o == "knock") != (knocks or mirror.must_knock))
        )


def gin(player: str) -> Iterator[float]:
    """Our points. Each deal is played from both seats."""
    first = cardlab.start(*GIN.split())
    for deal in range(GIN_DEALS):
        points = 0.0
        for ours in range(2):
            mirror = TheirGinRummy(game := first.another(deal))
            bot = pyspiel.make_simple_gin_rummy_bot(
                mirror.state.get_game().get_parameters(), 1 - ours
            )
            while not game.is_over:
                if game.seat == ours:
                    mirror.apply(game.advice(player))
                else:
                    their_gin_move(mirror, bot)
            points += game.scores[ours] / 2
        yield points


def hearts(player: str) -> Iterator[float]:
    """The mean of our three seats, less the points of their one, which moves round the table."""
    first = cardlab.start(HEARTS)
    for deal in range(HEARTS_DEALS):
        mirror, theirs = spiel.Hearts(game := first.another(deal)), deal % 4
        bot = pyspiel.ISMCTSBot(
            deal,
            pyspiel.RandomRolloutEvaluator(1, deal),
            uct_c=10.0,
            max_simulations=SIMULATIONS,
            final_policy_type=pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT,
        )
        while not game.is_over:
            # Their search cannot draw hidden cards before the pass, so our player passes for it.
            if game.seat == theirs and len(mirror.state.history()) >= MOVES_TO_THE_FIRST_TRICK:
                mirror.apply(mirror.option_for(bot.step(mirror.state)))
            else:
                mirror.apply(game.advice(player))
        yield (sum(game.scores) - game.scores[theirs]) / 3 - game.scores[theirs]


def figures() -> Iterator[str]:
    for name, words, play in (
        ("simple Gin Rummy bot", GIN, gin),
        ("ISMCTS in Hearts", HEARTS, hearts),
    ):
        player = learners(words)[1]
        leads = list(play(player))
        se = statistics.stdev(leads) / len(leads) ** 0.5
        yield (
            f"| `{player}` against OpenSpiel's {name} | **{statistics.mean(leads):+.2f}** ± {se:.2f} "
            f"| points a deal; {len(leads):,} deals |"
        )
