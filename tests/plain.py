"""Each game again, slowly and with lists. It shares only the deck and the random stream."""

import itertools

from cardlab.sims.engine import streams


def pack(cell, trial):
    """The trial's stream, and its cards as positions in the deck."""
    stream, deck = streams.Stream(cell.stream_key, trial), cell.deck
    with_jokers = stream.chance(deck.joker_probability, streams.JOKERS)
    return stream, [n for n, face in enumerate(deck.faces) if with_jokers or not face.joker]


def shuffled(cell, trial):
    stream, cards = pack(cell, trial)
    stream.shuffle(cards, streams.DEAL)
    return stream, cards


def war(ranks, face_down, pickup, short_war, max_rounds, shuffle=None):
    hands, won = [ranks[0::2], ranks[1::2]], [[], []]
    rounds, wars, rounds_won, wars_won, seen = 0, 0, [0, 0], [0, 0], set()

    def held(player):
        return len(hands[player]) + len(won[player])

    def lay(player):
        if not hands[player]:
            shuffle(won[player])
            hands[player], won[player] = won[player], []
        return hands[player].pop(0)

    def end(winner):
        return {
            "result": "draw" if winner is None else f"p{winner + 1}",
            "rounds": rounds,
            "wars": wars,
            "p1_rounds_won": rounds_won[0],
            "p2_rounds_won": rounds_won[1],
            "p1_wars_won": wars_won[0],
            "p2_wars_won": wars_won[1],
        }

    while held(0) and held(1):
        if pickup not in ("shuffled", "reshuffle"):
            position = (tuple(hands[0]), tuple(hands[1]))
            if position in seen:
                return {"result": "endless"}
            seen.add(position)
        if rounds == max_rounds:
            return {"result": "capped"}
        rounds += 1
        laid = [[lay(0)], [lay(1)]]
        while laid[0][-1] == laid[1][-1]:
            wars += 1
            able = [held(p) >= (face_down + 1 if short_war == "lose" else 1) for p in (0, 1)]
            if not all(able):
                winner = None if held(0) == held(1) else int(held(1) > held(0))
                if winner is not None:
                    rounds_won[winner] += 1
                    wars_won[winner] += 1
                return end(winner)
            for player in (0, 1):
                laid[player] += [lay(player) for _ in range(min(face_down + 1, held(player)))]
        winner = int(laid[1][-1] > laid[0][-1])
        rounds_won[winner] += 1
        wars_won[winner] += len(laid[0]) > 1
        pot = laid[0] + laid[1]
        if pickup == "shuffled":
            shuffle(pot)
        elif pickup == "winner_first":
            pot = laid[winner] + laid[1 - winner]
        elif pickup == "last_played_first":
            pairs = itertools.zip_longest(laid[winner][::-1], laid[1 - winner][::-1])
            pot = [card for pair in pairs for card in pair if card is not None]
        elif pickup == "high_first":
            pot.sort(reverse=True)
        (won if pickup == "reshuffle" else hands)[winner].extend(pot)
    return end(0 if held(0) else 1)


def ride_the_bus(draws, start):
    """`draws` is the deck from the top, as the number of cards that each card deals."""
    pile, deck, turned = list(draws[:start]), list(draws[start:]), 0
    while pile and deck:
        more = pile.pop(0)
        turned += 1
        pile, deck = pile + deck[:more], deck[more:]
    return {"dealt": len(draws) - len(deck), "turned": turned, "emptied": int(not deck)}


def shed(cards, related, same, players, hand, strategies, pick):
    hands = [list(cards[seat : players * hand : players]) for seat in range(players)]
    top, *stock = cards[players * hand :]
    drawn = choices = passes = 0
    leaders = []
    for turns, seat in enumerate(itertools.cycle(range(players)), 1):
        mine = hands[seat]
        playable = [card for card in mine if related[card][top]]
        choices += len({same[card] for card in playable}) > 1
        if playable:
            if strategies[seat] == "random":
                top = playable[pick(len(playable))]
            else:
                top = min(playable, key=lambda card: sum(related[card][other] for other in mine))
            mine.remove(top)
            passes = 0
        elif stock:
            mine.append(stock.pop(0))
            drawn, passes = drawn + 1, 0
        else:
            passes += 1
        sizes = list(map(len, hands))
        alone = sizes.count(min(sizes)) == 1
        leaders += [sizes.index(min(sizes))] * alone
        if not mine or passes == players:
            return {
                "winner": f"p{leaders[-1] + 1}" if alone else "tie",
                "turns": turns,
                "blocked": int(bool(mine)),
                "drawn": drawn,
                "choices": choices,
                "lead_changes": sum(a != b for a, b in itertools.pairwise(leaders)),
            }


def triads(faces):
    wanted, shown = [], set()
    for turned, face in enumerate(faces, 1):
        if face.kind == "Complete":
            wanted.append(set(face.attributes.items()))
        elif face.kind == "Characteristic":
            shown |= set(face.attributes.items())
        if any(options <= shown for options in wanted):
            return {"turned": turned}


def beggar_my_neighbour(demands):
    hands, turn, cards, tricks, seen = [demands[0::2], demands[1::2]], 0, 0, 0, set()
    while hands[0] and hands[1]:
        position = (tuple(hands[0]), tuple(hands[1]), turn)
        if position in seen:
            return {"result": "endless"}
        seen.add(position)
        pile, debt, tricks = [], None, tricks + 1
        while debt != 0 and hands[turn]:
            pile.append(hands[turn].pop(0))
            if pile[-1]:
                debt, turn = pile[-1], 1 - turn
            elif debt:
                debt -= 1
            else:
                turn = 1 - turn
        cards, turn = cards + len(pile), 1 - turn
        hands[turn] += pile
    return {"result": "p1" if hands[0] else "p2", "cards": cards, "tricks": tricks}
