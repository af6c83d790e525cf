"""Deals as people write them: `7 4 10 / K,a,9`, or `--J-Q/-K--A`."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from cardlab.sims.decks.deck import MAX_CARDS
from cardlab.sims.engine.dealers import Dealt, PlainDealer
from cardlab.sims.engine.trial import run_rules
from cardlab.sims.errors import BadInput, nearest
from cardlab.sims.kit.table import Table
from cardlab.sims.loading.cell import Cell
from cardlab.sims.loading.guards import Overdue

_ALIASES = {"t": "10", "jk": "joker", "*": "joker", "–": "-", "—": "-", "−": "-"}


def _matches(cell: Cell, token: str) -> list[int]:
    """The cards that a token can mean: by the game's symbol, by name, or by any one attribute."""
    faces, word = cell.deck.faces, token.casefold()
    for name in dict.fromkeys([word, _ALIASES.get(word, word)]):
        for found in (
            [n for n, symbol in enumerate(cell.symbols) if symbol.casefold() == name],
            [n for n, face in enumerate(faces) if face.name.casefold() == name],
            [n for n, face in enumerate(faces) if name in face.words],
            [n for n, face in enumerate(faces) if face.joker and name == str(face.rank)],
        ):
            if found:
                return found
    return []


def read_deal(cell: Cell, text: str) -> tuple[list[list[int]], list[str]]:
    """Hands of card numbers, top card first, and the cards named more often than the deck has."""
    hands: list[list[int]] = [[]]
    used: Counter[int] = Counter()
    for quoted, word in re.findall(r'"([^"]*)"|(/|[^\s,/"]+)', text):
        if word == "/":
            hands.append([])
            continue
        packed = word and not _matches(cell, word) and not word.isdecimal()
        tokens = re.findall("10|.", word) if packed else [quoted or word]
        for token in tokens:
            found = _matches(cell, token)
            if not found:
                joker = _ALIASES.get(word.casefold(), word.casefold()) == "joker"
                raise BadInput(
                    f"--deal has '{quoted or word}', which is no card of deck={cell.deck.name}. "
                    + ("Add deck.jokers=2." if joker else nearest(token, cell.symbols, 16))
                )
            hands[-1].append(min(found, key=lambda card: used[card]))
            used[hands[-1][-1]] += 1
        if used.total() > MAX_CARDS:
            raise BadInput(f"--deal has more than {MAX_CARDS:,} cards, which is the limit.")
    if not all(hands):
        raise BadInput("--deal has an empty hand. Write it as --deal='A 7 K / 3 9 Q'.")
    return hands, sorted({cell.symbols[card] for card, times in used.items() if times > 1})


def write_deal(cell: Cell, trial: int, given: Sequence[Sequence[int]] = ()) -> str:
    """A trial's hands and then its stock, as `read_deal` reads them. Plays only until the deal."""
    dealer = PlainDealer(cell, trial, given)
    dealer.only_deal = True
    with suppress(Exception, Dealt, Overdue):  # a trial that fails has a deal too
        run_rules(Table(cell, dealer))
    dealt = {card for hand in dealer.hands for card in hand}
    left = dealer.stock._cards if dealer.stock else ()
    stock = dealer.order or dict.fromkeys([*dealer.drawn, *left])
    groups = [*dealer.hands, [card for card in stock if card not in dealt]]
    symbols = set(cell.symbols)
    gap = "" if "-" in symbols and all(len(symbol) == 1 for symbol in symbols) else " "
    written = [gap.join(_quoted(repr(card)) for card in group) for group in groups]
    return f"{gap}/{gap}".join(written if groups[-1] else written[:-1])


def _quoted(symbol: str) -> str:
    return f'"{symbol}"' if set(symbol) & set(" ,/") else symbol
