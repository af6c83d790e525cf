"""NumPy's arrays as a plain game gets them."""

from typing import Any

import numpy as np

from cardlab.sims.compiler.runtime.host import as_python


class PlainArray(np.ndarray):
    """Its items are Python's numbers. Numpy's own wrap round, and add up True and True to True."""

    def __getitem__(self, index: Any) -> Any:
        return as_python(super().__getitem__(index))

    def argmax(self, *args: Any, **named: Any) -> Any:
        return as_python(super().argmax(*args, **named))

    def argmin(self, *args: Any, **named: Any) -> Any:
        return as_python(super().argmin(*args, **named))

    def __iter__(self) -> Any:
        return (self[n] for n in range(len(self)))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array.item() if return_scalar else super().__array_wrap__(array, context, False)


def plain_array(made: object) -> Any:
    if type(made) is tuple and all(isinstance(part, np.ndarray) for part in made):
        return tuple(map(plain_array, made))
    return made.view(PlainArray) if type(made) is np.ndarray else as_python(made)
