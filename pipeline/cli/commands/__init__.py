"""What each command does. `cli.py` imports a module only when it is needed."""

import json
import sys
from contextlib import redirect_stdout
from typing import Any


class Output:
    """With --json, standard output gets one object, and all else, a game's prints too, does not."""

    def __init__(self, as_json: bool) -> None:
        self.as_json, self._stream = as_json, sys.stdout
        self._redirect = redirect_stdout(sys.stderr if as_json else sys.stdout)

    def __enter__(self) -> "Output":
        self._redirect.__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        self._redirect.__exit__(*error)

    def json(self, content: object) -> None:
        if self.as_json:
            print(json.dumps(content), file=self._stream, flush=True)


def warn(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
