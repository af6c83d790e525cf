"""What one page is set to, and the address that holds it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, urlencode

SEAT = "bots."  # with the seat's number: the page has a key for each, and `run` one for all


@dataclass(frozen=True)
class View:
    """`values` has only the keys that were set, as they are typed. The rest follow the files."""

    game: str
    deck: str
    trials: int
    values: Mapping[str, str] = field(default_factory=dict)
    exact: bool = True
    outcome: str = ""
    fit: str = ""
    pin: str = ""  # the address of the view that it is held against

    def with_value(self, key: str, text: str | None) -> "View":
        """None puts the key back to its default."""
        others = {name: value for name, value in self.values.items() if name != key}
        return replace(self, values=others if text is None else {**self.values, key: text})

    def of_deck(self) -> dict[str, str]:
        return {key: text for key, text in self.values.items() if key.startswith("deck.")}

    def of_game(self) -> dict[str, str]:
        return {key: text for key, text in self.values.items() if not key.startswith("deck.")}

    @property
    def address(self) -> str:
        fields = {"game": self.game, "deck": self.deck, **self.values, "trials": self.trials}
        fields |= {"exact": "" if self.exact else "false", "outcome": self.outcome, "fit": self.fit}
        fields["pin"] = self.pin
        return "?" + urlencode({key: text for key, text in fields.items() if text}, safe="/:,")

    @property
    def pinned(self) -> "View | None":
        if not self.pin:
            return None
        return replace(self.at_address(dict(parse_qsl(self.pin.removeprefix("?")))), pin="")

    def at_address(self, query: Mapping[str, str]) -> "View":
        """An address that names a game stands alone. Any other changes this view."""
        given = {key: text for key, text in query.items() if not key.startswith("bokeh-")}
        start = View(self.game, self.deck, self.trials) if "game" in given else self
        trials = given.pop("trials") if given.get("trials", "").isdecimal() else start.trials
        return View(
            game=given.pop("game", start.game),
            deck=given.pop("deck", start.deck),
            trials=int(trials),
            exact=given.pop("exact", "") != "false" and start.exact,
            outcome=given.pop("outcome", start.outcome),
            fit=given.pop("fit", start.fit),
            pin=given.pop("pin", ""),
            values={**start.values, **given},
        )
