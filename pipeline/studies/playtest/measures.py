"""The measures of a design, from the cells of one variant's playtest. docs/design.md defines them."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cardlab.pipeline.analysis.counted import Counted
from cardlab.pipeline.analysis.findings import UNKNOWN, Z95, Estimate, proportion, total
from cardlab.pipeline.analysis.pairing import of_means, paired_gap
from cardlab.pipeline.analysis.summary import LENGTHS
from cardlab.pipeline.analysis.training import Training
from cardlab.pipeline.studies.playtest.cells import LADDER, PEEK, STRONG, USUAL, Match
from cardlab.pipeline.studies.playtest.workload import FEWEST_GAMES
from cardlab.sims.agents import statistics
from cardlab.sims.kit.outcomes import seat_words
from cardlab.sims.loading.bots import SEARCHERS
from cardlab.sims.loading.cell import result_column

STRICTER = 5  # a playtest speaks of what chance would give once in a hundred times, not twenty
OFTEN = 1 / 3  # of the times that a pick is offered
FEWEST_OFFERS = 30  # of a pick, before anything is said of it
SLIGHT = 0.1  # of the best player's gain over random play; a search may lead by so much
WITHOUT = "/-"  # in a bot's name, before the pick that it shuns


def is_clear(estimate: Estimate, among: int = 1) -> bool:
    return estimate.differs_from(0, among * STRICTER)


def _less(estimate: Estimate, amount: float) -> Estimate:
    return estimate - Estimate(amount, 0.0)


def is_search(player: str) -> bool:
    return player.startswith(tuple(f"{kind}:" for kind in SEARCHERS))


def is_rule(player: str) -> bool:
    return not (is_search(player) or is_learner(player) or player in ("solved", "random"))


def is_learner(player: str) -> bool:
    return player.startswith("learned:")


def shunned_in(cell: Counted) -> str | None:
    return cell.params.get("guest", "").partition(WITHOUT)[2] or None


def peeking(player: str) -> tuple[str, str]:
    """A search that sees every card, and the honest one that it is measured against."""
    base = player.partition("+")[2] if is_search(player) else player
    return (
        (PEEK, USUAL) if base in ("", "random", "solved") else (f"{PEEK}+{base}", f"{USUAL}+{base}")
    )


@dataclass(frozen=True, eq=False)
class Playtest:
    """`cells` may lack those that a wanted measure does not need. `chosen` overrules the ranking."""

    label: str
    cells: Sequence[Counted]
    chosen: str | None = None
    like: "Playtest | None" = None  # for a trial of a change: the playtest whose units it has

    @cached_property
    def tables(self) -> dict[str, Counted]:
        """The games between equals, by who plays them."""
        equal = (cell for cell in reversed(self.cells) if "guest" not in cell.params)
        return {str(cell.params.get("bots")): cell for cell in equal}

    @cached_property
    def equal(self) -> Counted | None:
        first = next((cell for cell in self.cells if "guest" not in cell.params), None)
        ranked = (self.player, *(self.strengths if self.host else ()))
        if first and first.params.get("bots") not in ranked:  # the user's own players
            return self.tables.get(self.player, first)
        return next((self.tables[name] for name in ranked if name in self.tables), first)

    @cached_property
    def matches(self) -> dict[Match, Counted]:
        return {(c.params["guest"], c.params["bots"]): c for c in self.cells if "guest" in c.params}

    @cached_property
    def seats(self) -> int:
        return sum(bool(re.fullmatch(r"p\d_score", name)) for name in self.cells[0].columns)

    @cached_property
    def by_shares(self) -> bool:
        """Whether seats play against each other, and not alone or as partners."""
        if self.like:
            return self.like.by_shares
        if (LADDER[1], LADDER[1]) in self.matches:  # only partners play among their own kind
            return False
        return self.seats > 1 and (not self.host or ("random", self.host) in self.matches)

    @cached_property
    def sides(self) -> list[list[int]]:
        """The teams, or else each seat alone."""
        return self.cells[0].sides or [[seat] for seat in range(len(self.shares))]

    @property
    def goal(self) -> str:
        return str(self.cells[0].params.get("goal", "points"))

    @cached_property
    def result(self) -> str:
        if self.like:
            return self.like.result
        wants_wins = self.by_shares and (self.goal == "wins" or self._scores_only_wins())
        return "wins" if wants_wins or not self.seats else "score"

    def _scores_only_wins(self) -> bool:
        """Where a win scores 1 and a loss 0, points are wins by another name."""
        first = self.cells[0]
        pairs = zip(self._by_side(first, "score"), self._by_side(first, "wins"), strict=True)
        return all(
            a.se > 0 and math.isclose(a.value, b.value) and math.isclose(a.se, b.se, rel_tol=0.05)
            for a, b in pairs
        )

    # The players

    def standing(self, guest: str, hosts: str, result: str | None = None) -> Estimate:
        """The guest's mean share of wins, or score, over all seats."""
        result, pairs = result or self.result, [(guest, hosts)]
        if self.seats == 1:
            pairs += [(guest, guest), (guest, "random")]
        cell = next((self.matches[pair] for pair in pairs if pair in self.matches), None)
        if not cell or cell.trials < FEWEST_GAMES or f"guest {result}" not in cell.tally.moments:
            return UNKNOWN
        scale = cell.columns[f"p1_{result}"].moment_scale
        found = of_means(cell.tally.moments[f"guest {result}"], lambda m: m[1] / m[0] / scale)
        if result != "wins" or found.se != 0:
            return found
        unseen = proportion(0, found.n).high  # every deal ended alike, but so many others may not
        return found.within(found.value * (1 - unseen), found.value * (1 - unseen) + unseen)

    def even(self, hosts: str, result: str) -> Estimate:
        """What one of the hosts gets among its own kind."""
        found = self.standing(hosts, hosts, result)
        if not math.isfinite(found.value) and (cell := self.tables.get(hosts)):
            found = total(self._by_side(cell, result)).scaled(1 / len(self.sides))
        if result == "wins" and not found.value * len(self.sides) > 1.001:  # one side wins
            return Estimate(1 / len(self.sides), 0.0)
        return found

    def gain(
        self, guest: str, hosts: str, result: str | None = None, together: bool = False
    ) -> Estimate:
        result = result or self.result
        has_own_table = together or (not self.by_shares and (guest, hosts) not in self.matches)
        ours = self.standing(guest, guest if has_own_table else hosts, result)
        theirs = self.even(hosts, result)
        gap = Estimate(ours.value - theirs.value, ours.se + theirs.se, ours.n)
        return gap.within(ours.low - theirs.high, ours.high - theirs.low)

    @cached_property
    def host(self) -> str | None:
        """The quick player among whom all the others have played."""
        quick = [h for g, h in self.matches if g == h and h.startswith(("solved", "learned:"))]
        return min(quick, key=lambda name: name != "solved", default=None)

    @cached_property
    def strengths(self) -> dict[str, Estimate]:
        """Strongest first. A search is slow, and so comes first only if it is clearly better."""
        pairs = (p for p in self.matches if p[1] == (self.host if self.by_shares else p[0]))
        found = {g: self.standing(g, h) for g, h in pairs if WITHOUT not in g and "peek:" not in g}
        found = {name: e for name, e in found.items() if math.isfinite(e.value)}

        def merit(name: str) -> float:
            if name == "solved":  # another player can only match it, or be lucky
                return math.inf
            errors = 1.0 if name == self.host else -3.0 if is_search(name) else -1.0
            return found[name].value + errors * (found[name].value - found[name].low) / Z95

        return {name: found[name] for name in sorted(found, key=merit, reverse=True)}

    @property
    def player(self) -> str:
        return self.chosen or next(iter(self.strengths if self.host else ()), STRONG)

    @property
    def beaten_by(self) -> list[str]:
        guests = {g for g, h in self.matches if h == self.player and not re.search("peek:|/-", g)}
        gains = {guest: self.gain(guest, self.player) for guest in sorted(guests)}
        return [name for name, e in gains.items() if e.value > 0 and is_clear(e, len(gains))]

    @cached_property
    def others(self) -> list["Playtest"]:
        """As the other players see it that have had a table of their own, the strongest first."""
        names = (name for name in self.strengths if name in self.tables and name != "random")
        return [replace(self, chosen=n) for n in names if self.tables[n] is not self.equal]

    @cached_property
    def training(self) -> Training | None:
        found = [one for cell in self.cells if (one := Training.of(cell))]  # type: ignore[arg-type]
        return max(found, key=lambda one: bool(one.about_rules), default=None)

    def _leads(self, player: str, other: str) -> bool:
        """Clearly. A search has to lead by more than a slight part of what skill is worth."""
        strengths = self.strengths
        gaps = [strengths.get(player, UNKNOWN) - strengths.get(other, UNKNOWN)]
        if (player, other) in self.matches:
            gaps.append(self.gain(player, other))
        if (other, player) in self.matches and is_rule(player):
            gaps.append(self.gain(other, player).scaled(-1))
        whole = strengths.get(player, UNKNOWN) - strengths.get("random", UNKNOWN)
        slight = SLIGHT * whole.value if not is_rule(player) else SLIGHT * whole.value / 5
        return any(gap.value > slight and gap.differs_from(0, len(gaps)) for gap in gaps)

    def is_good(self, player: str) -> bool:
        rivals = (name for name in self.strengths if name != player)
        return player in self.strengths and not any(self._leads(one, player) for one in rivals)

    @cached_property
    def outplays_learner(self) -> str | None:
        """A player that is clearly stronger than the learned one, who then cannot judge the picks."""
        for learner in filter(is_learner, self.strengths):
            rivals = (name for name in self.strengths if name != learner)
            return next((name for name in rivals if self._leads(name, learner)), None)
        return None

    # Fairness

    def _by_side(self, cell: Counted, result: str) -> list[Estimate]:
        return [cell.result_of(side[0], result) for side in cell.sides]

    @cached_property
    def shares(self) -> list[Estimate]:
        """Each seat's share of wins: by the scores, or else by a label such as p1, p2 or tie."""
        if not (cell := self.equal) or cell.trials < FEWEST_GAMES:
            return []
        if self.seats:
            return self._by_side(cell, "wins") if self.by_shares else []
        for name, column in cell.columns.items():
            words = seat_words(column.words)
            seen = [round(cell.probability(name, w).value * cell.trials) for w in words]
            seen = seen[: cell.params.get("game.players", len(seen))]
            if len(seen) > 1:
                return [proportion(n, sum(seen)) for n in seen]
        return []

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
