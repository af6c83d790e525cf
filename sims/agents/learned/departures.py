"""Where a better player departs from the designer's rule, and what the rule loses there."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace

from cardlab.sims.agents.learned.decisions import Decision, decisions_in
from cardlab.sims.agents.learned.pupils import NO_LINE, REPORT_TRIALS, Practice
from cardlab.sims.agents.work import work_of
from cardlab.sims.engine.trial import play_with
from cardlab.sims.engine.witness import Witness
from cardlab.sims.kit.dealer import Options
from cardlab.sims.kit.observation import Observation
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.bots import Bot, Bots

DECISIONS, CANDIDATES, KEPT = 1500, 8, 3  # for each shard
PLAYOUT_SECONDS, FEWEST_ROUNDS, MOST_ROUNDS = 0.1, 20, 4000  # for one position
Position = dict[str, object]


class _Reached(BaseException):
    pass


def _seen(practice: Practice, bots: Bots, trial: int, picks: Sequence[int]) -> Observation:
    """By the guest, at the choice after these picks."""
    found: list[Observation] = []
    left = iter(range(len(picks), -1, -1))

    def at_choice(table: Table, seat: int, options: Options) -> None:
        witness.name_piles()
        if bots.scripted[seat] and len(options) > 1 and not next(left):
            found.append(witness.observation(table, seat, options, len(witness.events)))
            raise _Reached

    witness = Witness(practice.players(bots).cell, trial, script=picks, at_choice=at_choice)
    with suppress(_Reached):
        play_with(witness, trial)
    return found[0]


def _departures(practice: Practice, bots: Bots, shard: int) -> Iterator[Decision]:
    """In games that follow the rule: those decisions that the network would most like to change."""
    games = max(
        10, round(DECISIONS * practice.cell.seats / max(work_of(practice.cell).decisions, 1))
    )
    first, games = 2 * REPORT_TRIALS + shard * games, min(games, 1000)
    found = decisions_in(practice, bots, range(first, first + games))
    leads = {one: one.outputs.max() - one.outputs[one.advised] for one in found if one.advised >= 0}
    seen = set()
    for one in sorted((one for one in leads if leads[one] > 0), key=lambda one: -leads[one]):
        if (key := (one.line, *one.identities, *one.readings.values())) not in seen:
            seen.add(key)
            yield one


def costliest(practice: Practice, bot: Bot, shard: int) -> list[Position]:
    """Each cost is from playouts by the rule, in deals that fit what the seat has seen. The positions
    are chosen on some playouts, and their costs measured on others."""
    assert bot.base
    cell, seat = practice.cell, shard % practice.cell.seats
    practice.pupils = {bot: replace(practice.pupils[bot], own_line=NO_LINE)}
    bots, seconds = (
        Bots.of(bot.base).with_guest(Bots((bot,)), seat),
        work_of(cell, bot.rule).seconds,
    )
    follower = practice.players(bots)

    def cost(one: Decision, repeat: int) -> tuple[float, float, int]:
        rounds = max(
            FEWEST_ROUNDS, min(int(PLAYOUT_SECONDS / seconds / len(one.outputs)), MOST_ROUNDS)
        )
        searching = bots.with_guest(Bots((Bot("flat", rounds * len(one.outputs), bot.base),)), seat)
        picks, players = follower.script(one.trial).picks[: one.number], practice.players(bots)
        players.repeats = 2
        script = players.script(2 * one.trial + repeat, picks, searching, one.number + 1)
        advice, best = script.advice[one.number], int(one.outputs.argmax())
        return *advice.gains[best], advice.visits[best]

    some = [
        one for one, _ in zip(_departures(practice, bots, shard), range(CANDIDATES), strict=False)
    ]
    chosen = sorted(((cost(one, 0)[0], n) for n, one in enumerate(some)), reverse=True)[:KEPT]
    positions: list[Position] = []
    for rank, one in ((rank, some[n]) for rank, n in chosen if rank > 0):
        seen = _seen(practice, bots, one.trial, follower.script(one.trial).picks[: one.number])
        picks = {
            "rule": seen.options[one.advised],
            "better": seen.options[int(one.outputs.argmax())],
        }
        measured = dict(zip(("estimate", "se", "n"), cost(one, 1), strict=True))
        positions.append(
            {"rank": rank, "line": one.line, **picks, "cost": measured, "seen": asdict(seen)}
        )
    return positions
