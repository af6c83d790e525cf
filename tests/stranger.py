"""`python -m stranger PORT...` prints those of a test's own ports that answer without the keys."""

import asyncio
import sys
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

from distributed.core import rpc
from distributed.security import Security


async def answers(port):
    for protocol, keys in (("tcp", Security()), ("tls", Security.temporary())):
        with suppress(Exception):
            arguments = keys.get_connection_args("client")
            async with rpc(
                f"{protocol}://127.0.0.1:{port}", connection_args=arguments, timeout=1
            ) as to:
                return await asyncio.wait_for(to.identity(), 2)
    for page in ("metrics", "health", "json/identity.json", "status"):
        with suppress(Exception):
            return build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/{page}", timeout=1)
    return False


print([int(port) for port in sys.argv[1:] if asyncio.run(answers(port))])
