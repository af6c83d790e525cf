"""TLS keys for one launch. They live in memory, and reach workers through their environment."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from distributed import Security

# Without these, a scheduler and its workers tell anyone who asks over HTTP what they are doing.
NO_PAGES: dict[str, Any] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


def new_keys() -> "Security":
    from distributed.security import Security

    return Security.temporary()


def environment_of(keys: "Security") -> dict[str, str]:
    """With which `dask worker` answers only to those who have the keys."""
    settings = {
        "COMM__REQUIRE_ENCRYPTION": "True",
        "COMM__TLS__CA_FILE": keys.tls_ca_file,
        "COMM__TLS__WORKER__CERT": keys.tls_worker_cert,
        "COMM__TLS__WORKER__KEY": keys.tls_worker_key,
        "WORKER__HTTP__ROUTES": "[]",
    }
    return {f"DASK_DISTRIBUTED__{name}": value for name, value in settings.items()}
