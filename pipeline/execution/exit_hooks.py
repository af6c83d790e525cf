"""What must be done before the process ends, even where an interrupt cuts all else short."""

from collections.abc import Callable

BEFORE_EXIT: set[Callable[[], None]] = set()
