"""What an error of the store means: an outage that may pass, or a fault to tell at once."""

import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from cardlab.sims.errors import first_line

PASSING: tuple[str, ...] = ("TEMPORARILY_UNAVAILABLE", "INTERNAL_ERROR", "REQUEST_LIMIT_EXCEEDED")
PASSING += ("RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED")
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
REFUSALS = {
    401: "Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN.",
    403: "Check your login, and ask the server's owner for access.",
    413: "Ask the server's owner to allow larger uploads.",
}


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _status_of(error: Exception) -> int | None:
    """MLflow keeps the status of an answer that is not JSON only in its message."""
    for cause in _causes(error):
        if (response := getattr(cause, "response", None)) is not None:
            return getattr(response, "status_code", None)
    found = re.search(r"failed with error code (\d{3})", str(error))
    return int(found[1]) if found else None


def _first(error: Exception, *kinds: type[BaseException]) -> BaseException | None:
    return next((cause for cause in _causes(error) if isinstance(cause, kinds)), None)


def is_silence(error: Exception) -> bool:
    from requests import exceptions
    from sqlalchemy.exc import OperationalError

    if _first(error, exceptions.SSLError, exceptions.RetryError):
        return False
    lost = (exceptions.ConnectionError, exceptions.Timeout, exceptions.ChunkedEncodingError)
    return bool(_first(error, *lost, OperationalError))


def may_pass(error: Exception, is_a_file: bool) -> bool:
    from mlflow.exceptions import MlflowException, RestException
    from requests.exceptions import RetryError

    if is_a_file:
        return "is locked" in str(error)
    if status := _status_of(error):
        return status in PASSING_STATUSES
    if isinstance(error, RestException):
        return error.error_code in PASSING
    if isinstance(error, MlflowException) and error.error_code == "TEMPORARILY_UNAVAILABLE":
        return True
    return is_silence(error) or bool(_first(error, RetryError))


def _is_of_a_newer_mlflow(error: Exception) -> bool:
    """Whether the database's schema is one that no migration of this MLflow knows."""
    found = re.search(r"out-of-date database schema \(found version (\w+)", str(error))
    migrations = Path(str(files("mlflow"))).glob("store/db_migrations/versions/*.py")
    known = (found and found[1] in path.read_text("utf-8") for path in migrations)
    return found is not None and found[1] != "None" and not any(known)


def explained(error: Exception, uri: str) -> tuple[str, str]:
    """The reason and the fix, without any password."""
    from ssl import SSLError

    reason = re.sub(r"//[^/ ]*@", "//", first_line(error)).rstrip(".")
    if not uri.startswith("sqlite") and is_silence(error):
        return "it does not answer", "Start the server, or check MLFLOW_TRACKING_URI."
    if status := _status_of(error):
        fix = REFUSALS.get(status, "Check MLFLOW_TRACKING_URI, and the server's log.")
        return f"it answers with HTTP status {status} ({reason[:200]})", fix
    if tls := _first(error, SSLError):
        return (
            f"its certificate is not accepted ({first_line(tls)})",
            "Name the certificate of its authority in MLFLOW_TRACKING_SERVER_CERT_PATH.",
        )
    if isinstance(missing := _first(error, ModuleNotFoundError), ModuleNotFoundError):
        return f"it needs the package {missing.name}", f"Run: pip install {missing.name}"
    if _is_of_a_newer_mlflow(error):
        return "a newer MLflow wrote it", "Upgrade MLflow here: pip install -U mlflow."
    if "out-of-date database schema" in str(error):
        upgrade = f"mlflow db upgrade {'URI' if '@' in uri else uri}"
        return "an older MLflow wrote it", f"Copy it, then run `{upgrade}`."
    if re.search("read-?only|full|space|denied|unable to open|I/O|too large", str(error), re.I):
        return reason, "Make room on the disk, or use a folder that can be written to."
    return reason, "Check MLFLOW_TRACKING_URI."
