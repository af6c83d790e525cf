"""What `ui` and `explore` share."""

import errno
import socket

from cardlab.sims.errors import BadInput
from cardlab.sims.kit.options import Whole


def free_port(host: str, wanted: int | None, usual: int) -> int:
    """The wanted port, or else the first free one from the usual one on."""
    ports = (
        range(usual, usual + 50) if wanted is None else [Whole(0, 0, 65535).read("--port", wanted)]
    )
    for port in ports:
        try:
            with socket.create_server((host, port)) as server:
                return int(server.getsockname()[1])
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise BadInput(
                    f"{host}:{port} cannot be used: {error.strerror}. Check --host."
                ) from None
    raise BadInput(f"Port {port} is in use. Stop what uses it, or choose another with --port.")


def reachable(host: str) -> str:
    return "127.0.0.1" if host == "0.0.0.0" else host
