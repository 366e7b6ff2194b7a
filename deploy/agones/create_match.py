#!/usr/bin/env python3
"""Takes a room of the fleet, creates a match in it, and prints the API's answer with the invites.

It needs a kubectl that may create GameServerAllocations, a route to the pods, and the API's token
in PHALANX_API_TOKEN.
"""

import argparse
import http.client
import ipaddress
import json
import os
import random
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ALLOCATION = Path(__file__).with_name("allocation.yaml")

# The allocator hands out one room of each server in a batch of this many seconds.
BATCH_SECONDS = 0.5
CONNECT_SECONDS = 3
# A creation may wait for its turn, and then take seconds over a large map.
ANSWER_SECONDS = 60
# The cluster's API fails now and then, but a missing right or a wrong manifest fails every time.
KUBECTL_TRIES = 3
# With these 503s the server has made no match, and will not soon.
NO_ROOM = {"full", "draining", "storage"}


class Failure(Exception):
    """Trying again would not help, or the time for it is up."""


@dataclass
class Request:
    """A match to create. The key makes it safe to repeat on one server."""

    body: bytes
    token: str
    key: str
    port: int
    deadline: float

    def pause(self, cause: str) -> None:
        """Waits for about one batch. Callers that were refused together must not return so."""
        if time.monotonic() >= self.deadline:
            raise Failure(f"gave up, since {cause}")
        time.sleep(BATCH_SECONDS * random.uniform(0.5, 1.5))


def allocate(request: Request) -> dict[str, Any]:
    """Gives the status of an allocation that has taken a room."""
    command = ["kubectl", "create", "--filename", str(ALLOCATION), "--output", "json"]
    failures = 0
    while True:
        # kubectl's own --request-timeout would make it overlook the pod's service account.
        done = subprocess.run(command, capture_output=True, text=True, timeout=ANSWER_SECONDS)
        if done.returncode == 0:
            failures = 0
            status: dict[str, Any] = json.loads(done.stdout)["status"]
            if status["state"] == "Allocated":
                return status
            request.pause(f"the allocator answers {status['state']}")
        else:
            failures += 1
            cause = f"kubectl fails: {done.stderr.strip()}"
            if failures == KUBECTL_TRIES:
                raise Failure(cause)
            request.pause(cause)


def pod_addresses(status: dict[str, Any], *, allow_public: bool) -> list[str]:
    """A dual-stack pod has two. The image listens on IPv4, so that one comes first."""
    listed = [it["address"] for it in status.get("addresses", []) if it["type"] == "PodIP"]
    addresses = sorted(map(ipaddress.ip_address, listed), key=lambda address: address.version)
    usable = [str(address) for address in addresses if allow_public or not address.is_global]
    if not usable:
        raise Failure(
            f"the pod has no private address among {listed}; to send the token to a public one "
            "in the clear, give --allow-plain-http here and to the servers"
        )
    return usable


def connect(addresses: list[str], port: int) -> http.client.HTTPConnection | None:
    for address in addresses:
        connection = http.client.HTTPConnection(address, port, timeout=CONNECT_SECONDS)
        try:
            connection.connect()
        except OSError:
            continue
        connection.sock.settimeout(ANSWER_SECONDS)
        return connection
    return None


def post(connection: http.client.HTTPConnection, request: Request) -> tuple[int, Any]:
    headers = {"Authorization": f"Bearer {request.token}", "Idempotency-Key": request.key}
    try:
        connection.request("POST", "/v1/matches", request.body, headers)
        answer = connection.getresponse()
        return answer.status, json.load(answer)
    finally:
        connection.close()


def create_on(addresses: list[str], request: Request) -> Any | None:
    """Gives the match, or None if this pod has none to give and another is to be tried."""
    while connection := connect(addresses, request.port):
        try:
            status, answer = post(connection, request)
        except (OSError, http.client.HTTPException) as error:
            # The match may exist, and only this server knows the key.
            request.pause(f"the server's answer was lost: {error}")
            continue
        if status < 300:
            return answer
        code, message = answer["error"]["code"], answer["error"]["message"]
        if code in NO_ROOM:
            return None
        if status != 503:
            raise Failure(f"the server refuses the match: {message}")
        request.pause(f"the server is busy: {message}")
    return None


def create(request: Request, *, allow_public: bool) -> Any:
    while True:
        addresses = pod_addresses(allocate(request), allow_public=allow_public)
        if match := create_on(addresses, request):
            return match
        # The server gives the unused room back by itself.
        request.pause(f"the allocated server at {addresses[0]} takes no match")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("request", help='the body of POST /v1/matches: {"scenario":"duel"}')
    parser.add_argument("--patience", type=float, default=120, help="seconds to keep trying")
    parser.add_argument("--port", type=int, default=7421, help="the port of the pods' API")
    parser.add_argument("--allow-plain-http", action="store_true", help="use a public address")
    arguments = parser.parse_args()
    token = os.environ.get("PHALANX_API_TOKEN", "").strip()
    if not token:
        parser.error("set PHALANX_API_TOKEN to the fleet's token")
    request = Request(
        body=arguments.request.encode(),
        token=token,
        key=str(uuid.uuid4()),
        port=arguments.port,
        deadline=time.monotonic() + arguments.patience,
    )
    try:
        print(json.dumps(create(request, allow_public=arguments.allow_plain_http)))
    except (Failure, OSError, ValueError, subprocess.TimeoutExpired) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
