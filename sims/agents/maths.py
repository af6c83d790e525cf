"""A player's own dice, and functions that give the same bits on every processor."""

from cardlab.sims.compiler.records import bits_float, float_bits
from cardlab.sims.engine.streams import aside

LN2 = 0.6931471805599453


class Dice:
    """From the player's own stream: the trial's would tell the future."""

    def __init__(self) -> None:
        self.key = self.counter = 0

    def bits(self) -> int:
        self.counter += 1
        return aside(self.key, self.counter)

    def below(self, n: int) -> int:
        return (self.bits() * n) >> 32

    def uniform(self) -> float:
        return (self.bits() + 0.5) / 4294967296.0


def ln(x: float) -> float:
    """Of a positive number, to about nine digits."""
    bits = float_bits(x)
    power, rest = (bits >> 52) - 1023, bits_float((bits & (2**52 - 1)) | (1023 << 52))
    z = (rest - 1.4142135623730951) / (rest + 1.4142135623730951)
    q = z * z
    return (power + 0.5) * LN2 + 2 * z * (1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q / 9))))


def exp(x: float) -> float:
    """For x within ±700, to about eight digits."""
    power = round(x / LN2)
    r = x - power * LN2
    series = 1 + r * (
        1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720 + r / 5040)))))
    )
    return series * bits_float((power + 1023) << 52)
