"""A person at the table, who is shown a seat's observation and nothing else."""

import itertools
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from cardlab.sims.agents.seating import Advice, Players, Script, Withheld
from cardlab.sims.engine.trial import play_with
from cardlab.sims.engine.witness import Witness, in_words
from cardlab.sims.kit.dealer import Options
from cardlab.sims.kit.observation import Observation
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.bots import Bot, Bots

ADVISER, WIDTH, MOST_CARDS, MOST_ADVISED = Bots.of(Bot("mcts", 1000)), 96, 30, 8


class LeftTheTable(BaseException):
    """The person's input has ended."""


class _Waiting(BaseException):
    """Stops the game at the first choice for which there is no pick yet."""

    def __init__(self, observation: Observation) -> None:
        self.observation = observation


def _cards(cards: Sequence[str]) -> str:
    runs = [(name, len(list(run))) for name, run in itertools.groupby(cards)]
    parts = [part for name, n in runs for part in ([f"{n} × {name}"] if n > 3 else [name] * n)]
    return in_words(parts[:MOST_CARDS]) + (" ..." if len(parts) > MOST_CARDS else "")


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent="  ", subsequent_indent="      ")


def in_sight(seen: Observation) -> Iterator[str]:
    """The piles and the facts."""
    for pile in (pile for pile in seen.piles if pile.size):
        whose = " (yours)" if pile.owner == seen.seat else f" of player {(pile.owner or 0) + 1}"
        content = (
            f"{pile.size} unseen" if pile.cards is None else _cards(pile.as_hand or pile.cards)
        )
        if pile.cards and pile.in_trick is not None:
            trick, earlier = pile.cards[: pile.in_trick], pile.cards[pile.in_trick :]
            content = f"{_cards(trick[::-1])} in this round"
            content += f"; before it, {_cards(earlier)}" if earlier else ""
        yield f"{pile.name}{'' if pile.owner is None else whose}: {content}"
    yield from (f"{name}: {value}" for name, value in seen.facts.items())


def described(seen: Observation) -> Iterator[str]:
    yield from map(_wrapped, seen.events)
    partners = " and ".join(f"player {seat + 1}" for seat in seen.partners)
    yield f"\nYour turn, player {seen.seat + 1}." + (
        f" You play with {partners}." if partners else ""
    )
    yield from map(_wrapped, in_sight(seen))
    if any(seen.scores):
        yield "  Scores: " + ", ".join(f"player {n}: {s:g}" for n, s in enumerate(seen.scores, 1))
    yield seen.question or "Your choice?"
    options = [f"[{n}] {name}" for n, name in enumerate(seen.options, 1)]
    if not seen.option_facts:
        yield _wrapped("  ".join(one.replace(" ", "\0") for one in options)).replace("\0", " ")
    for n, option in enumerate(options if seen.option_facts else ()):
        facts = (f"{name}: {told[n]}" for name, told in seen.option_facts.items() if told[n:])
        yield f"  {option}  {', '.join(facts)}"


def without_hints(seen: Observation, withheld: Withheld) -> Observation:
    """A question stands for its line."""
    scores, question = [] if withheld.scores else seen.scores, seen.question
    return replace(seen, scores=scores, question="" if withheld.lines else question)


def rated(options: Sequence[str], advice: Advice) -> list[str]:
    return [
        f"{name}: {f'{mean:.2f} (n={visits})' if visits else 'untried'}"
        for name, mean, visits in zip(options, advice.means, advice.visits, strict=False)
    ]


@dataclass
class Sitting:
    """One game with people in it. It is played again from the start for each of their picks."""

    players: Players
    trial: int
    say: Callable[[str], None]
    ask: Callable[[str], str]
    turns: list[int] = field(default_factory=list)  # the places of their picks in the script

    def play(self) -> Script:
        script = self.players.script(self.trial)
        while seen := self._observe(script.picks):
            self.say("\n".join(described(seen)))
            pick = self._answer(seen, script.picks)
            if pick is None:
                picks = script.picks[: self.turns.pop()]
            else:
                self.turns.append(len(script.picks))
                picks = [*script.picks, pick]
            earlier = {n: advice for n, advice in script.advice.items() if n < len(picks) - 1}
            script = self.players.script(self.trial, picks)
            script.advice.update(earlier)
        return script

    def _observe(self, picks: list[int]) -> Observation | None:
        """None if the game is over, whose last events are then told."""
        cell, made, since = self.players.cell, itertools.count(), dict[int, int]()

        def at_choice(table: Table, seat: int, options: Options) -> None:
            witness.name_piles()
            if cell.bots.scripted[seat] and len(options) > 1:
                if next(made) == len(picks):
                    seen = witness.observation(table, seat, options, since.get(seat, 0))
                    raise _Waiting(without_hints(seen, self.players.withheld))
                since[seat] = len(witness.events)

        witness = Witness(cell, self.trial, self.players.given, picks, at_choice)
        try:
            play_with(witness, self.trial)
        except _Waiting as waiting:
            return waiting.observation
        seat = cell.bots.seats.index(Bot("human"))
        self.say("\n".join(map(_wrapped, witness.story(seat, since.get(seat, 0)))))
        return None

    def _answer(self, seen: Observation, picks: list[int]) -> int | None:
        """None takes a move back."""
        names = [name.casefold() for name in seen.options]
        while True:
            typed = self.ask(f"Choose 1 to {len(names)}, ? for advice, u to undo: ").strip()
            if typed.isdecimal() and 1 <= int(typed) <= len(names):
                return int(typed) - 1
            if typed == "?":
                self.say(self._advice(seen, picks))
            elif typed.casefold() == "u":
                if self.turns:
                    return None
                self.say("There is no move to take back.")
            elif not typed.isdecimal() and typed.casefold() in names:
                return names.index(typed.casefold())
            else:
                self.say(f"'{typed}' is not on offer. Type a number in brackets.")

    def _advice(self, seen: Observation, picks: list[int]) -> str:
        cell = self.players.cell
        if not cell.shape.scores:
            return "This game has no scores, so the computer has no aim and no advice."
        bots = cell.bots.with_guest(ADVISER, seen.seat)
        script = self.players.script(self.trial, picks, bots, len(picks) + 1)
        advice, best = script.advice[len(picks)], script.picks[-1]
        order = sorted(range(len(advice.means)), key=lambda n: -advice.means[n])[:MOST_ADVISED]
        lines = rated(seen.options, advice)
        expected = "share of wins" if cell.wants_wins else "points"
        return _wrapped(
            f"{ADVISER.seats[0]}, which sees what you see, would take [{best + 1}] "
            f"{seen.options[best]}. It expects these {expected}: "
            + ", ".join(lines[n] for n in order)
        )
