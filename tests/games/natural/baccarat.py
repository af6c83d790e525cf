"""Punto banco."""
from enum import Enum, auto
from cardlab.kit import Amount, Label
OUTCOMES = {"on_banker": Amount(), "result": Label("player", "banker", "tie")}

class Side(Enum):
    PLAYER = auto()
    BANKER = auto()
    TIE = auto()

PAYS = {Side.PLAYER: -1, Side.BANKER: 0.95, Side.TIE: 0}

def total(*cards):
    return sum(min(c.rank, 10) for c in cards) % 10

def play(table, rules, out):
    shoe = iter(table.deck())
    player, banker = [next(shoe), next(shoe)], [next(shoe), next(shoe)]
    if max(total(*player), total(*banker)) < 8:
        third = None
        if total(*player) <= 5:
            player.append(next(shoe))
            third = total(player[-1])
        match total(*banker), third:
            case (0 | 1 | 2, _) | (3 | 4 | 5, None) | (6, 6 | 7):
                banker.append(next(shoe))
            case (3, t) if t != 8:
                banker.append(next(shoe))
            case (4 | 5 as b, t) if 2 * b - 6 <= t <= 7:
                banker.append(next(shoe))
    p, b = total(*player), total(*banker)
    side = Side.TIE if p == b else Side.PLAYER if p > b else Side.BANKER
    out.on_banker, out.result = PAYS[side], side.name.lower()
