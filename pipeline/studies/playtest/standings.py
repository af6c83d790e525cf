"""How the players and the seats did in one variant's playtest, and which player is the strongest."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from cardlab.pipeline.analysis.counted import Counted
from cardlab.pipeline.analysis.findings import UNKNOWN, Z95, Estimate, proportion, total
from cardlab.pipeline.analysis.pairing import of_means
from cardlab.pipeline.analysis.training import Training
from cardlab.pipeline.studies.playtest.cells import LADDER, STRONG, Match
from cardlab.pipeline.studies.playtest.workload import FEWEST_GAMES
from cardlab.sims.kit.outcomes import seat_words
from cardlab.sims.loading.bots import SEARCHERS

STRICTER = 5  # a playtest speaks of what chance would give once in a hundred times, not twenty
SLIGHT = 0.1  # of the best player's gain over random play; a search may lead by so much
WITHOUT = "/-"  # in a bot's name, before the pick that it shuns


def is_clear(estimate: Estimate, among: int = 1) -> bool:
    return estimate.differs_from(0, among * STRICTER)


def is_search(player: str) -> bool:
    return player.startswith(tuple(f"{kind}:" for kind in SEARCHERS))


def is_rule(player: str) -> bool:
    return not (is_search(player) or is_learner(player) or player in ("solved", "random"))


def is_learner(player: str) -> bool:
    return player.startswith("learned:")


def shunned_in(cell: Counted) -> str | None:
    return cell.params.get("guest", "").partition(WITHOUT)[2] or None


@dataclass(frozen=True, eq=False)
class Standings:
    """`cells` may lack those that a wanted measure does not need. `chosen` overrules the ranking."""

    label: str
    cells: Sequence[Counted]
    chosen: str | None = None
    like: "Standings | None" = None  # for a trial of a change: the playtest whose units it has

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
    def others(self) -> list[Self]:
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

    # The seats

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
