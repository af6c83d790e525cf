"""What Python leaves to its version or to the C library, defined so that every machine agrees.

Plain games use these too. Each function of `math` gives the float nearest to the true value.
"""

import builtins
import math
from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from types import ModuleType
from typing import Any

BITS = 120
_ROUNDED = (
    "exp expm1 log log1p log10 sin cos tan asin acos atan atan2 sinh cosh tanh erf erfc gamma"
)


@lru_cache(maxsize=1)
def _context() -> Any:
    import mpmath

    context = mpmath.mp.clone()
    context.prec = BITS
    return context


def _nearest(usual: Callable[..., object], precise: Callable[..., Any]) -> Callable[..., Any]:
    """Errors, whole numbers and infinities are Python's own."""

    @wraps(usual)
    @lru_cache(maxsize=4096, typed=True)
    def function(*args: float) -> Any:
        found = usual(*args)
        if type(found) is not float or not found or not all(map(math.isfinite, (found, *args))):
            return found
        return float(precise(_context(), *map(_context().mpf, args)))

    return function


def _by_name(name: str) -> Callable[..., Any]:
    return lambda context, *args: getattr(context, name)(*args)


_float_power = _nearest(pow, _by_name("power"))
MATH = {name: _nearest(getattr(math, name), _by_name(name)) for name in _ROUNDED.split()} | {
    "pow": _nearest(math.pow, _by_name("power")),
    "log2": _nearest(math.log2, lambda context, x: context.log(x, 2)),
    "lgamma": _nearest(math.lgamma, lambda context, x: context.loggamma(x).real),
}
MODULE = ModuleType("math")
vars(MODULE).update(vars(math) | MATH)


def power(base: float, exponent: float, modulus: int | None = None) -> float:
    numbers = type(base) in (int, float) and type(exponent) in (int, float)
    if modulus is None and numbers and (float in (type(base), type(exponent)) or exponent < 0):
        return _float_power(base, exponent)
    return builtins.pow(base, exponent, modulus)


def total(items: Iterable[object], /, start: Any = 0) -> float:
    """From left to right. Since Python 3.12, `sum` corrects the rounding of floats as it goes."""
    for item in items:
        start = start + item
    return start
