"""The measures of a design, from the cells of one variant's playtest. docs/design.md defines them."""

import itertools
import math
from functools import cached_property

import numpy as np

from cardlab.pipeline.analysis.counted import Counted
from cardlab.pipeline.analysis.findings import UNKNOWN, Estimate, proportion, total
from cardlab.pipeline.analysis.pairing import of_means, paired_gap
from cardlab.pipeline.analysis.summary import LENGTHS
from cardlab.pipeline.studies.playtest.cells import LADDER, PEEK, USUAL
from cardlab.pipeline.studies.playtest.standings import WITHOUT, Standings, is_clear, is_search
from cardlab.pipeline.studies.playtest.workload import FEWEST_GAMES
from cardlab.sims.agents import statistics
from cardlab.sims.loading.cell import result_column

OFTEN = 1 / 3  # of the times that a pick is offered
FEWEST_OFFERS = 30  # of a pick, before anything is said of it


def _less(estimate: Estimate, amount: float) -> Estimate:
    return estimate - Estimate(amount, 0.0)


def peeking(player: str) -> tuple[str, str]:
    """A search that sees every card, and the honest one that it is measured against."""
    base = player.partition("+")[2] if is_search(player) else player
    return (
        (PEEK, USUAL) if base in ("", "random", "solved") else (f"{PEEK}+{base}", f"{USUAL}+{base}")
    )


class Playtest(Standings):
    """Each measure is taken with the strongest player of the standings."""

    # Fairness

    @property
    def advantages(self) -> list[Estimate]:
        even = sum(share.value for share in self.shares) / max(len(self.shares), 1)
        return [_less(share, even) for share in self.shares]

    @cached_property
    def advantages_in_points(self) -> list[Estimate]:
        """Each seat's mean score, less the mean of all the seats."""
        if not (self.equal and self.shares and self.by_shares):
            return []
        scores = self._by_side(self.equal, "score")
        return [
            total([e.scaled((n == side) - 1 / len(scores)) for n, e in enumerate(scores)])
            for side in range(len(scores))
        ]

    @property
    def edges(self) -> list[Estimate]:
        """The seats' advantages, in what the players want."""
        return self.advantages if self.result == "wins" else self.advantages_in_points

    @property
    def tolerance(self) -> float:
        """An edge that is too small to mind: a game in a hundred, or as much of a score's spread."""
        if self.result == "wins" or not self.equal:
            return 0.01
        return 0.02 * (
            self.equal.outcomes[result_column(self.equal.columns, 0, "score")]["sd"] or 0
        )

    @property
    def favoured(self) -> int | None:
        """The seat with a clear edge."""
        if not self.edges or not all(math.isfinite(edge.value) for edge in self.edges):
            return None
        clear = any(
            is_clear(e, len(self.edges)) and abs(e.value) > self.tolerance / 2 for e in self.edges
        )
        return (
            max(range(len(self.edges)), key=lambda seat: self.edges[seat].value) if clear else None
        )

    # Skill

    def gains_over_random(self, result: str, together: bool = False) -> dict[str, Estimate]:
        """Each player sits among random ones, or else `together` with its own kind."""
        players = [self.player, *(name for name in self.strengths if name != "random")]
        if not together and self.seats > 1:
            players = [name for name in players if (name, "random") in self.matches]
        found = {name: self.gain(name, "random", result, together) for name in players}
        return {name: gain for name, gain in found.items() if math.isfinite(gain.value)}

    def best_over_random(self, result: str, together: bool = False) -> tuple[str, Estimate]:
        """The player and its gain. Another stands in if only that one clearly gains."""
        gains = self.gains_over_random(result, together)
        clear = [n for n, e in gains.items() if e.value > 0 and is_clear(e, len(gains))]
        name = next(iter(gains), self.player)
        if clear and name not in clear:
            name = max(clear, key=lambda one: gains[one].low)
        return name, gains.get(name, UNKNOWN)

    def over_random(self, result: str, together: bool = False) -> Estimate:
        return self.best_over_random(result, together)[1]

    @cached_property
    def rungs(self) -> dict[str, Estimate]:
        result = "wins" if self.by_shares else "score"
        found = {up: self.gain(up, down, result) for down, up in itertools.pairwise(LADDER)}
        return {name: gain for name, gain in found.items() if math.isfinite(gain.value)}

    @property
    def depth(self) -> int:
        return sum(gain.value > 0 and gain.differs_from(0, 3) for gain in self.rungs.values())

    @property
    def depth_deals(self) -> int:
        return min((gain.n for gain in self.rungs.values()), default=0)

    def worth_of_secrets(self, result: str) -> Estimate:
        peek, honest = peeking(self.player if self.host else USUAL)
        if self.host and self.by_shares:
            return self.standing(peek, self.hosts_of_peek, result) - self.standing(
                honest, self.hosts_of_peek, result
            )
        return self.gain(peek, honest, result)

    @property
    def hosts_of_peek(self) -> str:
        return next(name for name in (self.player, *self.strengths) if not is_search(name))

    # Length

    @cached_property
    def length(self) -> str | None:
        """The count that says how long a game is. Without one, its decisions are counted."""
        if not (cell := self.equal):
            return None
        counts = [
            name
            for name, column in cell.columns.items()
            if column.scale == 1 and not (column.words or column.yes_or_no or column.at_deal)
        ]
        named = sorted(filter(LENGTHS.search, counts), key=lambda name: "_" in name)
        return next(iter(named if self.matches else named or counts), None)

    def thought(self, name: str, per: str | None = None) -> Estimate:
        """From the player's statistics, or for what only a search has an opinion of, a search's."""
        searched = (cell for player, cell in self.tables.items() if is_search(player))
        cell = self.equal if name.startswith(("decisions", "options")) else next(searched, None)
        products = cell.tally.moments.get("diary") if cell else None
        if cell and not (products and products[0][1]):  # it does not think
            cell = next(searched, None)
            products = cell.tally.moments.get("diary") if cell else None
        if not products or not products[0][1] or products[0][0] < FEWEST_GAMES:
            return UNKNOWN
        top, bottom = (statistics.COLUMNS.index(column) for column in (name, per or name))
        return of_means(products, lambda m: m[top] / (m[bottom] if per else statistics.SCALE))

    @property
    def options(self) -> list[Estimate]:
        return [self.thought(f"options_{phase}") for phase in range(statistics.PHASES)]

    @cached_property
    def measures(self) -> dict[str, Estimate]:
        """Those that apply."""
        found = {"first_seat_advantage": (self.advantages or [UNKNOWN])[0]}
        found |= {f"seat_{n}_advantage": e for n, e in enumerate(self.advantages[1:], 2)}
        found["first_seat_advantage_in_points"] = (self.advantages_in_points or [UNKNOWN])[0]
        if cell := self.equal:
            name = self.length
            if name and cell.is_censored(name):
                found["length_at_least"] = cell.at_least(name)
            elif name:
                found["length"] = cell.mean(name)
            else:
                key = "length_at_least" if cell.statuses["capped"] else "length"
                found[key] = self.thought("decisions")
            found["stalemates"] = proportion(cell.trials - cell.statuses["finished"], cell.trials)
        if self.matches and self.by_shares:
            room = 1 - self.even("random", "wins").value
            found["skill"] = self.over_random("wins").scaled(1 / room if room else math.nan)
        if self.matches:
            found["skill_in_points"] = self.over_random("score")
            if self.seats > 1 and not self.by_shares:
                found["skill_together_in_points"] = self.over_random("score", together=True)
            found |= {f"gain_of_{rung.replace(':', '_')}": e for rung, e in self.rungs.items()}
            found["worth_of_secrets"] = self.worth_of_secrets("wins" if self.by_shares else "score")
            found["worth_of_secrets_in_points"] = self.worth_of_secrets("score")
        found |= {"decisions": self.thought("decisions"), "choice_gap": self.thought("gap")}
        found["options"] = self.thought("options", per="decisions")
        if self.seats > 1:
            found |= {"drama": self.thought("comeback"), "lateness": self.thought("lateness")}
        return {name: e for name, e in found.items() if math.isfinite(e.value)}

    # Cards

    @cached_property
    def needs(self) -> dict[str, Estimate]:
        """Most needed first: what a learned player loses if it shuns a pick, on the same deals."""
        found = {}
        for (guest, _), cell in self.matches.items():
            if WITHOUT in guest and not self.outplays_learner:
                scale = cell.columns[f"p1_{self.result}"].moment_scale
                loss = paired_gap(
                    cell.tally.moments[f"loss {self.result}"], scale, scale, self.result == "wins"
                )
                least = 3.7 / max(loss.n, 1) * (1 if self.result == "wins" else 50 * self.tolerance)
                found[guest.partition(WITHOUT)[2]] = loss.within(
                    min(loss.low, loss.value - least), max(loss.high, loss.value + least)
                )
        known = [(name, e) for name, e in found.items() if math.isfinite(e.value)]
        return dict(sorted(known, key=lambda pair: -pair[1].value))

    @property
    def needed(self) -> list[str]:
        clear = ((n, e) for n, e in self.needs.items() if is_clear(e, len(self.needs)))
        return [name for name, e in clear if e.value > 3 * self.tolerance]

    @property
    def never_worth(self) -> list[str]:
        """Picks that are surely worth little, where others are worth much more.

        A card may be played only since it is in the hand. A word that is often picked is no such pick.
        """
        bar = min(self.tolerance, self.needs[self.needed[0]].low / 5) if self.needed else -math.inf
        cheap = (name for name, e in reversed(self.needs.items()) if e.high < bar)
        wanted = self._favourites - self.worth["card"].keys()
        picks = self.training.picks if self.training else ()
        offered = {one["name"] for one in picks if sum(one["offered"]) >= FEWEST_OFFERS}
        return [] if self.overrated else [name for name in cheap if name in offered - wanted]

    @property
    def overrated(self) -> list[str]:
        """Favourites of the learned player that it does clearly better without."""
        harmful = (n for n, e in self.needs.items() if e.high < -self.tolerance)
        return [name for name in harmful if name in self._favourites]

    @cached_property
    def _favourites(self) -> set[str]:
        picks = self.training.picks if self.training else ()
        return {one["name"] for one in picks if sum(one["taken"]) > OFTEN * sum(one["offered"])}

    @cached_property
    def worth(self) -> dict[str, dict[str, Estimate]]:
        return {kind: self._worth_by(kind) for kind in ("group", "card")}

    @property
    def dealt_result(self) -> str:
        return "wins" if self.by_shares or not self.seats else "score"

    @cached_property
    def dealt_in(self) -> Counted | None:
        """The largest table of good players that has kept who was dealt what."""
        kept = (one for one in self.cells if "diary" in one.tally.moments)
        good = (
            one
            for one in kept
            if one.trials >= FEWEST_GAMES
            and (one is self.equal or not self.host or self.is_good(str(one.params["bots"])))
        )
        return max(good, key=lambda one: one.trials, default=None)

    def _worth_by(self, kind: str) -> dict[str, Estimate]:
        """Strongest first: the slope of a seat's result on the copies dealt."""
        if not (cell := self.dealt_in):
            return {}
        prefix = f"{self.dealt_result} {kind} "
        scale = cell.columns[f"p1_{self.dealt_result}"].moment_scale if self.seats else 1

        def slope(m: np.ndarray) -> float:
            held, results = m[2 : len(m) // 2 + 1], m[len(m) // 2 + 1 :]
            return (m[0] - held @ results) / (m[1] - held @ held) / scale

        dealt = {k: p for k, p in cell.tally.moments.items() if k.startswith(prefix)}
        found = {key.removeprefix(prefix): of_means(p, slope) for key, p in dealt.items()}
        known = [(name, e) for name, e in found.items() if math.isfinite(e.value)]
        return dict(sorted(known, key=lambda pair: -pair[1].value))
