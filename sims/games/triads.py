"""Triads: turn cards until a Complete card lies beside a Characteristic card of each option."""

from cardlab.kit import Card, Count, Deck, Outcomes, Pile, Rules, Table

OUTCOMES = {"turned": Count("cards turned")}


def refuse(deck: Deck, rules: Rules) -> str | None:
    complete = [set(f.attributes.items()) for f in deck.faces if f.kind == "Complete"]
    single = [set(f.attributes.items()) for f in deck.faces if f.kind == "Characteristic"]
    if not complete or not single:
        missing = "Characteristic" if complete else "Complete cards and no Characteristic"
        return f"it has no {missing} cards. Try deck=new_deck."
    if "shares" not in deck.rules or any(len(options) != 1 for options in single):
        return "each Characteristic card must show one option, and none may have a rank."
    if not any(options <= set().union(*single) for options in complete):
        return "no Complete card has a Characteristic card for every option. Add those."
    return None


def play(table: Table, rules: Rules, out: Outcomes) -> None:
    stock = table.deck()
    complete, options, others = table.piles(3)  # `options` holds one card for each option seen
    while True:
        card = stock.draw()
        out.turned += 1
        table.note(f"Turn {card}")
        if card.has("kind=Complete"):
            complete.put_under(card)
        elif card.has("kind=Characteristic") and not shared(card, options):
            options.put_under(card)
        else:
            others.put_under(card)
            continue
        for whole in complete:
            touched = whole == card or whole.related(card, "shares")
            if touched and shared(whole, options) == whole.attributes:
                table.note(f"{whole} has all its options on the table")
                return


def shared(card: Card, options: Pile) -> int:
    return sum(card.related(option, "shares") for option in options)
