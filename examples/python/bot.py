"""A thin bot for a stepped match of the standard game: it raises infantry and marches."""

import asyncio
import hashlib
import itertools
import json
import secrets
import ssl
import sys
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any
from urllib.parse import urlsplit

from aioquic.asyncio.client import connect
from aioquic.quic.configuration import QuicConfiguration
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

Json = dict[str, Any]
ARMY = 30  # It attacks with so many idle fighters.


def think(scene: Json, view: Json, player: int) -> Iterator[tuple[str, list[int], Json]]:
    """Gives each order's name, units and fields. In a stepped match every view is complete."""
    kinds = [kind["name"] for kind in scene["kinds"]]
    details = {(it["name"], unit): it["value"] for it in view["details"] for unit in it["ids"]}
    own = [unit for unit in view["units"] if unit["player"] == player]
    factories = [unit for unit in own if ("factory", unit["id"]) in details]
    funds = next(it["funds"] for it in view["status"]["accounts"] if it["player"] == player)
    cost = scene["rules"]["kinds"][kinds.index("infantry")]["cost"]
    for factory in factories[: funds // cost]:
        if len(details["factory", factory["id"]]["queue"]) < 2:
            yield "Produce", [factory["id"]], {"kind": "infantry"}

    army = [unit["id"] for unit in own if kinds[unit["kind"]] == "infantry"]
    idle = [unit for unit in army if ("agenda", unit) not in details]
    enemies = [unit for unit in view["units"] if unit["player"] != player]
    if idle and enemies:
        yield "AttackMove", idle, {"to": [enemies[0][axis] / scene["scale"] for axis in "xy"]}
    elif len(idle) >= ARMY and factories:
        # The enemy's base is hidden, but likely to lie across the map from its own.
        x, y = (factories[0][axis] / scene["scale"] for axis in "xy")
        width, height = (scene[side] * scene["tile_size"] for side in ("width", "height"))
        yield "AttackMove", idle, {"to": [width - x, height - y]}


def send(writer: asyncio.StreamWriter, message: Json | str) -> None:
    payload = json.dumps(message).encode()
    writer.write(len(payload).to_bytes(4, "little") + payload)


async def messages(reader: asyncio.StreamReader) -> AsyncIterator[tuple[str, Any]]:
    while True:
        length = int.from_bytes(await reader.readexactly(4), "little")
        message = json.loads(await reader.readexactly(length))
        yield (message, None) if isinstance(message, str) else message.popitem()


async def play(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Json:
    """Follows the match from the welcome to the end, and gives the result."""
    seen, began = {"view": 0, "answered": 0}, 0.0
    async for name, body in messages(reader):
        if name == "Dismissed":
            raise ConnectionError(f"the server sent this bot away: {json.dumps(body)}")
        elif name == "Welcome":
            if body["step"] is None or body["player"] is None:
                raise ValueError("this bot needs a seat in a stepped match")
            player, sequences = body["player"], itertools.count(body["next_sequence"])
        elif name == "Scene":
            scene = body
            send(writer, {"Request": {"Ready": True}})
        elif name == "Receipts":
            # Each step's orders are answered before the next are given, so none is left out.
            seen["answered"] = max(seen["answered"], *(it["sequence"] + 1 for it in body))
        elif name == "Pulse":
            send(writer, {"Seen": seen})
        elif name == "View":
            seen["view"], began = body["number"], began or time.monotonic()
            send(writer, {"Seen": seen})
            if body["awaits_step"]:
                for order, units, fields in think(scene, body, player):
                    command = {"name": order, "units": units, "fields": fields}
                    send(writer, {"Command": {"sequence": next(sequences), **command}})
                send(writer, {"Step": body["tick"]})
        elif name == "End":
            break
    verdict = body["reason"].get("Verdict") if isinstance(body["reason"], dict) else None
    won = verdict is not None and player in verdict["winners"]
    rate = round(body["tick"] / (time.monotonic() - began))
    return {"won": won, **body, "ticks_per_second": rate}


async def join(invite: str) -> Json:
    url = urlsplit(invite)
    if url.scheme != "phalanx" or not url.hostname or not url.port or url.path.count("/") != 3:
        raise ValueError("an invite is phalanx://HOST:PORT/FINGERPRINT/MATCH/SECRET")
    _, fingerprint, match_id, secret = url.path.split("/")
    # This skips the certificate's issuer, name and dates. aioquic still checks the handshake's
    # signature against the certificate's key, and the fingerprint vouches for that key.
    tls = QuicConfiguration(alpn_protocols=["phalanx/1"], verify_mode=ssl.CERT_NONE)
    tls.idle_timeout = 10
    async with connect(url.hostname, url.port, configuration=tls) as quic:
        key = quic.quic_connection.tls.peer_certificates[0].public_key()
        shown = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo))
        if shown.hexdigest() != fingerprint.lower():
            raise ConnectionError("the server's key is not the one in the invite")
        reader, writer = await quic.create_stream()
        token, login = {"match_id": match_id, "secret": secret}, secrets.token_hex(16)
        send(writer, {"Hello": {"protocol": 1, "token": token, "mode": "Thin", "login": login}})
        try:
            return await play(reader, writer)
        finally:
            if not reader.at_eof() and not reader.exception():
                send(writer, "Leave")
                await reader.read()  # The server ends its stream once it has read that.


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python bot.py INVITE")
    try:
        print(json.dumps(asyncio.run(join(sys.argv[1]))))
    except (OSError, EOFError, ValueError) as error:
        sys.exit(f"error: {str(error) or 'the server does not answer'}")
