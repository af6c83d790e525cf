"""Small random games, and what cardlab must answer for each.

`python tests/fuzzing.py MINUTES [FIRST_SEED]` tries one game after another, and prints each fault.
"""

import itertools
import random
import sys
import tempfile
import time
import traceback
from pathlib import Path

import oracle
import pytest
from helpers import cell_of, played, rows_of

from cardlab.sims.engine.notation import write_deal
from cardlab.sims.errors import BadInput, FalseFact, Unsolved
from cardlab.sims.sampling.preparation import make_here

KINDS = ("alone", "rivals", "partners", "team", "team against one", "wins", "patience")
CARDS = [oracle.Card(rank, suit) for suit in "sh" for rank in (1, 2)]
DECK, MOST_ENDINGS = "deck.ranks=2 deck.suits=2", 1500
HELPERS = """
def mixed(a, b):
    return (a + 2 * b) % 3


def len_of(max):
    return max % 2
"""


class Writer:
    """One seed gives one game, in any `style`: as it is, "copied", "inlined" or "renamed"."""

    def __init__(self, seed, style=""):
        self.luck, self.style, self.kind = random.Random(seed), style, KINDS[seed % len(KINDS)]
        self.seats = {"alone": 1, "patience": 1, "team against one": 3}.get(self.kind, 2)
        self.rivals = {"rivals": [1], "wins": [1], "team against one": [2]}.get(self.kind, [])
        self.has_secrets = self.kind in ("alone", "rivals", "wins")
        self.names, self.public, self.cards_left = [], [], len(CARDS)

    def new(self, is_public=False):
        name = f"{'card' if self.style == 'renamed' else 'v'}{len(self.names)}"
        self.names.append(name)
        self.public += [name] if is_public else []
        return name

    def number(self, among=None):
        a, b = (self.luck.choice(among or self.names) for _ in "ab")
        pairs = [
            (a, a),
            (f"int({a} == {b})", f"int({b} == {a})"),
            (f"mixed({a}, {b})", f"(({a} + 2 * {b}) % 3)"),
            (f"len_of({a})", f"({a} % 2)"),
            (f"(lambda {b}: {b} // 2)({a})", f"({a} // 2)"),
            (f"max([{a}, {b}], key=lambda c: -c)", f"min({a}, {b})"),
        ]
        return self.luck.choice(pairs)[self.style == "inlined"]

    def audience(self, word):
        """Partners see a thing together or not at all."""
        single = range(self.seats) if self.has_secrets else ()
        seats = self.luck.choice([None, (), *single])
        return "" if seats is None else f", {word}={seats}"

    def pay(self, amount):
        if self.kind == "patience":
            return [f"total += {amount}"]
        shares = {"rivals": (1, -1), "partners": (1, 1), "team": (1, 2)}
        shares |= {"team against one": (1, 1, -2), "alone": (1,)}
        if self.kind == "wins":
            return [f"table.score({self.luck.randrange(2)}, {amount})"]
        return [f"table.score({n}, {k} * ({amount}))" for n, k in enumerate(shares[self.kind])]

    def choice(self, is_top):
        secret = self.has_secrets and self.luck.random() < 0.4
        options = self.luck.choice(["(0, 1)", "(0, 1)", "(0, 1, 2)"])
        facts = ["table.facts(turn=1)"] if self.luck.random() < 0.3 else []
        if self.public and self.luck.random() < 0.5:
            facts = [f"table.facts(hint={self.number(self.public)})"]
        call = f"table.choose({self.luck.randrange(self.seats)}, {options}, secret={secret})"
        return [*facts, f"{self.new(is_top and not secret)} = {call}"]

    def chance(self, is_top):
        if self.kind == "patience" or (is_top and self.luck.random() < 0.3):
            self.cards_left -= 1
            return [f"{self.new()} = stock.draw().rank" if self.cards_left >= 0 else "pass"]
        seen = self.audience("seen_by")
        if is_top and self.luck.random() < 0.25:
            return [f"{self.new(not seen)} = 3 * table.chance(0.001{seen})"]
        sides = f"2 + {self.number()} % 2" if self.names and self.luck.random() < 0.3 else "2"
        return [f"{self.new(is_top and not seen)} = table.roll({sides}{seen})"]

    def block(self, size):
        return [f"    {line}" for _ in range(size) for line in self.step(False)]

    def step(self, is_top=True):
        kinds = ["choice"] * 3 + ["chance", "show", "score"] + ["if", "if", "loop"] * is_top
        kind, secret = self.luck.choice(kinds), self.luck.choice(self.names)
        if kind == "if":
            arms = [f"if {self.number()}:", *self.block(1), "else:", *self.block(1)]
            return arms
        if kind == "loop":
            head = f"while not table.capped({self.luck.randint(2, 4)}):"
            stop = f"    if table.choose({self.luck.randrange(self.seats)}, (0, 1)):"
            paid = [f"    {line}" for line in self.pay(f"{self.number()} - 0.5")]
            return [head, stop, "        break", *paid]
        if kind == "show":
            seen = self.audience("to")
            lines = [f"table.show({self.number()}{seen})" if seen != ", to=()" else "pass"]
        elif kind == "score":
            lines = self.pay(f"{self.number()} / {self.luck.choice([1, 3, 250])}")
        elif kind == "chance" and (is_top or self.kind != "patience"):
            lines = self.chance(is_top)
        else:
            lines = self.choice(is_top)
        if self.style == "copied":
            arm = [f"    {line}" for line in lines]
            return [f"if {secret} % 2:", *arm, "else:", *arm]
        return lines

    def text(self):
        lines = ["stock, total = table.deck(), 0"]
        lines += [f"table.score({seat}, 0)" for seat in range(self.seats)]
        lines += ["table.team(0, 1)"] if self.kind.startswith("team") else []
        if self.has_secrets and self.luck.random() < 0.4:
            lines.append(f"hands = stock.deal({self.seats}, 1)")
            lines += [f"{self.new()} = hands[{seat}][0].rank" for seat in range(self.seats)]
            self.cards_left -= self.seats
        lines += self.chance(True)
        for _ in range(self.luck.randint(2, 4)):
            lines += self.step()
        lines += self.choice(True)
        last, jackpot = self.names[-1], self.luck.choice([0, 0, 1000])
        lines += self.pay(f"int({last} == {self.number(self.names[:-1])}) - {self.number()} / 2")
        lines += self.pay(f"{jackpot} * ({self.luck.choice(self.names)} == 3 and {last} == 1)")
        head = ""
        if self.kind == "patience":
            lines += ["out.won = 0.5 <= total < 1.2", "table.score(0, out.won)"]
            head = "from cardlab.kit import YesNo\nOUTCOMES = {'won': YesNo()}\n"
        body = "".join(f"    {line}\n" for line in [f"{' = '.join(self.names)} = 0", *lines])
        return f"{head}{HELPERS}\n\ndef play(table, rules, out):\n{body}"


def words_for(folder, seed, style=""):
    path = Path(folder) / f"fuzz{seed}{style}.py"
    path.write_text((writer := Writer(seed, style)).text())
    return f"game={path} {DECK} goal={'wins' if writer.kind == 'wins' else 'points'}"


def check_perfect(play, words):
    cell = cell_of(f"{words} bots=perfect")
    for trial, won in enumerate(rows_of(cell, 24)[:, cell.won_column]):
        deal = [oracle.Card("A2".index(c[0]) + 1, c[1]) for c in write_deal(cell, trial).split()]
        ends = oracle.endings(play, 1, deal, True)
        assert won == any(end.out.won and not end.is_capped for end in ends)


def check(folder, seed):
    """False if the game is too large for the oracle, or rightly refused."""
    writer, names = Writer(seed), {}
    exec(writer.text(), names)
    ends = list(itertools.islice(oracle.endings(names["play"], writer.seats, CARDS), MOST_ENDINGS))
    if len(ends) == MOST_ENDINGS:
        return False
    words, wants_wins = words_for(folder, seed), writer.kind == "wins"
    other = words_for(folder, seed, ("copied", "inlined", "copied", "renamed")[seed % 4])
    for one in (words, other):
        try:
            found = make_here(cell_of(f"{one} bots=solved"))[0].about
        except Unsolved:  # A partner may learn a secret from its options, or from being asked.
            assert one is words and not writer.has_secrets and writer.seats > 1
            return False
        except BadInput as refusal:
            assert FalseFact.WHY in str(refusal) and oracle.facts_leak(ends)
            return False
        best = oracle.value(ends, writer.rivals, wants_wins)
        assert found["exact"] and found["values"][0] == pytest.approx(best, abs=1e-7), one
    if writer.kind == "patience":
        check_perfect(names["play"], other)
        return True
    exact = played(f"{other} method=exact").mean("p1_score").value
    assert exact == pytest.approx(oracle.random_score(ends), abs=1e-6)
    if writer.kind in ("alone", "rivals", "wins", "partners"):
        bots = "[mcts:40,solved]" if writer.rivals else "mcts:40"
        result = played(f"{other} bots={bots} trials=1500").mean(
            "p1_wins" if wants_wins else "p1_score"
        )
        # A sample may have missed a loss that comes once in a thousand games.
        lowest = min(end.result(wants_wins) for end in ends)
        assert result.value <= best + 4.5 * result.se + (result.value - lowest) / 400 + 1e-6
    return True


if __name__ == "__main__":
    stop, tried, failed = time.monotonic() + 60 * float(sys.argv[1]), 0, 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in itertools.count(int(sys.argv[2]) if sys.argv[2:] else 100):
            try:
                tried += check(folder, seed)
            except Exception:
                failed += 1
                print(f"Seed {seed}:\n{Writer(seed).text()}{traceback.format_exc(-1)}", flush=True)
            if time.monotonic() > stop:
                break
    print(f"{tried + failed} games were tried, up to seed {seed}, and {failed} failed.")
    sys.exit(bool(failed))
