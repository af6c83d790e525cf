"""Hydra keeps its state in singletons. cardlab has a set of its own, and swaps it in to compose."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from hydra import initialize
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.core.singleton import Singleton
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin


class Configs(Protocol):
    def load(self, name: str) -> ConfigResult: ...
    def is_group(self, name: str) -> bool: ...
    def is_config(self, name: str) -> bool: ...
    def options(self, group: str) -> list[str]: ...


_lock = threading.RLock()
_ours: list[Any] = []
_serving: list[Configs] = []


class _Source(ConfigSource):
    @staticmethod
    def scheme() -> str:
        return "cardlab"

    def available(self) -> bool:
        return True

    def load_config(self, config_path: str) -> ConfigResult:
        return _serving[-1].load(config_path.removesuffix(".yaml"))

    def is_group(self, config_path: str) -> bool:
        return _serving[-1].is_group(config_path)

    def is_config(self, config_path: str) -> bool:
        return _serving[-1].is_config(config_path.removesuffix(".yaml"))

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return _serving[-1].options(config_path)


class _SearchPath(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        search_path.append("cardlab", "cardlab://")


def _state() -> Any:
    """`get_state` gives copies, and a caller must get back the very objects that it had."""
    plugins, state = Plugins.instance(), Singleton.get_state()
    state["instances"] = {kind: kind() for kind in state["instances"]} | {Plugins: plugins}
    return state


def _begin() -> None:
    """Of the caller's store only Hydra's own configs are taken, which it put there at import."""
    state = Singleton.get_state()
    store = state["instances"][ConfigStore]
    store.repo = {
        k: v for k, v in store.repo.items() if k in ("hydra", "_dummy_empty_config_.yaml")
    }
    Singleton.set_state(state | {"instances": {ConfigStore: store}})
    Plugins.instance().register(_Source)
    Plugins.instance().register(_SearchPath)
    initialize(config_path=None, job_name="cardlab", version_base="1.3")
    _ours.append(_state())


@contextmanager
def own_hydra(configs: Configs) -> Iterator[None]:
    """Inside, `hydra.compose` reads these configs, and Hydra's resolvers such as `now` exist."""
    with _lock:
        callers = _state()
        _serving.append(configs)
        try:
            if _ours:
                Singleton.set_state(_ours[0])
            else:
                _begin()
            yield
        finally:
            _serving.pop()
            Singleton.set_state(callers)
