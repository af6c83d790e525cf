"""What a cell's record says of the training of its learned player."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cardlab.pipeline.analysis.cell_result import CellResult
from cardlab.pipeline.analysis.findings import Estimate, total


def estimate_of(data: Mapping[str, Any]) -> Estimate:
    return Estimate(data["estimate"], data["se"], data["n"])


@dataclass(frozen=True)
class Training:
    about: Mapping[str, Any]
    about_rules: Mapping[str, Any]

    @staticmethod
    def of(cell: CellResult) -> "Training | None":
        trained = [about for about in cell.made.values() if "curve" in about]
        written = (about for about in cell.made.values() if "rules" in about)
        return Training(trained[-1], next(written, {})) if trained else None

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
    def rules_against(self) -> dict[str, Estimate]:
        return {n: estimate_of(e) for n, e in self.about_rules.get("rules_against", {}).items()}

    @property
    def picks(self) -> list[dict[str, Any]]:
        return list(self.about_rules.get("picks", []))

    @property
    def kept(self) -> float | None:
        """The written rules' share of the player's gain over random play, at a table of itself."""
        if not (found := self.about_rules.get("among_learned")):
            return None
        floor, rules, whole = (estimate_of(found[n]) for n in ("random", "rules", "learned"))
        return (rules.value - floor.value) / gain.value if (gain := whole - floor).low > 0 else None
