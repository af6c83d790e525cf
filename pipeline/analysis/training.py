"""What a cell's record says of the training of its learned player."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Estimate, total
from cardlab.sims.loading.bots import LEARNED, LEARNED_RULES


def estimate_of(data: Mapping[str, Any]) -> Estimate:
    return Estimate(data["estimate"], data["se"], data["n"])


class Comparison(NamedTuple):
    """The results of three players among the same hosts."""

    hosts: str
    random: Estimate
    rules: Estimate
    learned: Estimate

    @property
    def is_clear(self) -> bool:
        return (self.learned - self.random).low > 0

    @property
    def kept(self) -> float:
        return (self.rules.value - self.random.value) / (self.learned.value - self.random.value)


@dataclass(frozen=True)
class Training:
    """`about_rules` is empty unless the study has explained the player."""

    bot: str
    about: Mapping[str, Any]
    about_rules: Mapping[str, Any]

    @staticmethod
    def all_of(cell: CellResult) -> list["Training"]:
        return [
            Training(
                bot,
                about,
                cell.made.get(bot.replace(LEARNED, LEARNED_RULES, 1), {})
                if bot.startswith(LEARNED)
                else {},
            )
            for bot, about in cell.made.items()
            if "curve" in about
        ]

    @staticmethod
    def of(cell: CellResult) -> "Training | None":
        """That of the last player to be trained, among those that the cell has seated."""
        found, seated = (
            Training.all_of(cell),
            f"{cell.params.get('bots')} {cell.params.get('guest')}",
        )
        return next(
            (one for one in reversed(found) if one.bot in seated), found[0] if found else None
        )

    @property
    def rule(self) -> str:
        """The rule of thumb that it started from, if any."""
        return self.bot.partition("+")[2]

    @property
    def is_the_rule(self) -> bool:
        """Whether training found nothing that is clearly better."""
        return bool(self.about.get("is_the_rule"))

    def results(self, field: str) -> dict[str, Estimate]:
        """By the player in the other seats."""
        return {name: estimate_of(one) for name, one in self.about_rules.get(field, {}).items()}

    @property
    def games(self) -> int:
        return int(self.about["games"])

    @property
    def result(self) -> str:
        return str(self.about["result"])

    @property
    def curve(self) -> list[Estimate]:
        return list(map(estimate_of, self.about["curve"]))

    @property
    def is_improving(self) -> bool:
        """Whether the last quarter of the curve lies clearly above the one before."""
        quarter = len(self.curve) // 4
        gain = total(self.curve[-quarter:]) - total(self.curve[-2 * quarter : -quarter])
        return gain.low > 0

    @property
    def against(self) -> dict[str, Estimate]:
        found = self.about_rules.get("against") or {
            str(self.about["against"]): self.about["curve"][-1]
        }
        return {name: estimate_of(one) for name, one in found.items()}

    @property
    def rules(self) -> list[str]:
        return list(self.about_rules.get("rules", []))

    @property
    def picks(self) -> list[dict[str, Any]]:
        return list(self.about_rules.get("picks", []))

    @property
    def rules_at_their_worst(self) -> "Comparison | None":
        """At the table where they keep least. Rules may do well at one only by exploiting it."""
        if not (found := self.results("among_learned")):
            return None
        tables = [Comparison("learned", found["random"], found["rules"], found["learned"])]
        others = [self.results(f).get("random") for f in ("tables", "rules_against", "against")]
        if len(known := [one for one in others if one]) == len(others):
            tables.append(Comparison("random", *known))
        return min((t for t in tables if t.is_clear), key=lambda t: t.kept, default=tables[0])

    @property
    def kept(self) -> float | None:
        """The written rules' share of the player's gain over random play."""
        worst = self.rules_at_their_worst
        return worst.kept if worst and worst.is_clear else None
