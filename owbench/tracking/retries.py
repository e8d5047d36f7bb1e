"""How long MLflow's client waits for a server."""

import os
from http import HTTPStatus
from typing import Any

from urllib3 import BaseHTTPResponse, Retry

REQUEST_TIMEOUT_SECONDS = "15"


class RetryWhenRateLimited(Retry):
    """Retries a request that got the status 429, and gives up at once after any other failure."""

    def increment(
        self,
        method: str | None = None,
        url: str | None = None,
        response: BaseHTTPResponse | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        is_limited = response is not None and response.status == HTTPStatus.TOO_MANY_REQUESTS
        is_redirect = response is not None and response.get_redirect_location()
        policy = self if is_limited or is_redirect else self.new(total=0)
        return Retry.increment(policy, method, url, response, *args, **kwargs)


def limit_retries() -> None:
    """Keep the client from waiting minutes for a server that is down; the results are on disk anyway.

    MLflow has one setting for all kinds of failure. A user who gives that setting gets it unchanged.
    """
    from mlflow.utils import request_utils

    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", REQUEST_TIMEOUT_SECONDS)
    if "MLFLOW_HTTP_REQUEST_MAX_RETRIES" not in os.environ:
        request_utils.Retry = RetryWhenRateLimited  # type: ignore[misc]
