"""The Bokeh server. Only its own page may talk to it, on whichever port a tunnel shows it."""

import socket
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import psutil
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPServerRequest
from tornado.ioloop import IOLoop
from tornado.web import ErrorHandler


def _own_names(host: str) -> set[str]:
    names = {host, "127.0.0.1", "localhost"}
    if host == "0.0.0.0":
        addresses = (a for found in psutil.net_if_addrs().values() for a in found)
        names |= {
            socket.gethostname(),
            *(a.address for a in addresses if a.family == socket.AF_INET),
        }
    return {name.lower() for name in names}


class _OwnPageOnly(BokehTornado):
    def __init__(self, page: Callable[..., Any], names: set[str]) -> None:
        super().__init__({"/": page}, extra_websocket_origins=["*"])  # Bokeh's list fixes the port.
        self.names = names

    def find_handler(self, request: HTTPServerRequest, **kwargs: Any) -> Any:
        origin = urlsplit(request.headers.get("Origin", f"//{request.host}"))
        if origin.netloc.lower() != request.host.lower() or request.host_name not in self.names:
            return self.get_handler_delegate(request, ErrorHandler, {"status_code": 403})
        return super().find_handler(request, **kwargs)


def started(page: Callable[..., object], host: str, port: int) -> BaseServer:
    application = _OwnPageOnly(page, _own_names(host))
    listener = HTTPServer(application)
    listener.listen(port, host)
    server = BaseServer(IOLoop.current(), application, listener)
    server.start()
    return server
