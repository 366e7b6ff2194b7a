"""Plays the bot against the `phalanx` binary that the variable PHALANX names."""

import asyncio
import contextlib
import datetime
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from aioquic.asyncio.server import serve
from aioquic.quic.configuration import QuicConfiguration
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

import bot

PHALANX = Path(os.environ["PHALANX"]).resolve()
MATCH = "duel --step 15 --bot 1=idle --thin-only --once --seed 7"
PATIENCE = 180  # Only ends a test that hangs.


def run(*arguments):
    return subprocess.run(arguments, capture_output=True, text=True, timeout=PATIENCE, check=False)


def play(invite):
    return run(sys.executable, bot.__file__, invite)


def summary(lines):
    return json.loads(lines.splitlines()[-1])


@contextlib.contextmanager
def hosted(match):
    """Gives a server on loopback, and its invite."""
    with tempfile.TemporaryDirectory() as data:
        command = [PHALANX, "serve", *match.split(), "--listen", "127.0.0.1:0", "--data", data]
        command += ["--no-http", "--json"]
        quiet = {**os.environ, "RUST_LOG": "error"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=quiet) as server:
            try:
                yield server, json.loads(server.stdout.readline())["invite"]
            finally:
                server.kill()


class Matches(unittest.TestCase):
    def win(self, server, invite):
        played = play(invite)
        self.assertEqual((played.returncode, played.stderr), (0, ""))
        result, served = summary(played.stdout), summary(server.communicate(timeout=PATIENCE)[0])
        print(played.stdout, end="")
        self.assertTrue(result["won"])
        self.assertEqual(served["result"]["winners"], [0])
        self.assertEqual(served["result"]["reason"], "elimination")
        verified = run(PHALANX, "replay", "verify", served["replay"], "--json")
        self.assertEqual(verified.returncode, 0, verified.stderr)
        self.assertEqual({served["hash"], summary(verified.stdout)["hash"]}, {result["hash"]})
        return result["hash"]

    def test_it_wins_with_the_same_hash_twice_and_the_replay_verifies(self):
        with hosted(MATCH) as first, hosted(MATCH) as second:
            self.assertEqual(self.win(*first), self.win(*second))

    def test_a_wrong_fingerprint_is_refused_and_takes_no_seat(self):
        with hosted(MATCH) as (server, invite):
            refused = play(invite.replace(invite.split("/")[3], "0" * 64))
            self.assertEqual(refused.returncode, 1)
            self.assertIn("not the one in the invite", refused.stderr)
            self.win(server, invite)

    def test_it_says_why_it_cannot_play(self):
        with hosted("duel") as (_, invite):
            self.assertIn("needs a seat in a stepped match", play(invite).stderr)
            self.assertIn("WrongToken", play(invite[:-32] + "0" * 32).stderr)


class Pinning(unittest.IsolatedAsyncioTestCase):
    async def streams_opened(self, *, shown, signing, pinned):
        """How often the bot speaks to a mock that shows one key and signs with another."""
        now, name = datetime.datetime.now(datetime.UTC), x509.Name.from_rfc4514_string("CN=mock")
        certificate = x509.CertificateBuilder(name, name, shown.public_key(), 1, now, now)
        tls = QuicConfiguration(is_client=False, alpn_protocols=["phalanx/1"])
        tls.certificate, tls.private_key = certificate.sign(shown, hashes.SHA256()), signing
        streams = []

        def hang_up(_, writer):
            streams.append(writer)
            writer.write_eof()

        server = await serve("127.0.0.1", 0, configuration=tls, stream_handler=hang_up)
        self.addCleanup(server.close)
        port = server._transport.get_extra_info("sockname")[1]
        key = pinned.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        fingerprint = hashlib.sha256(key).hexdigest()
        with self.assertRaises((ConnectionError, EOFError)):
            invite = f"phalanx://127.0.0.1:{port}/{fingerprint}/{'0' * 16}/{'0' * 32}"
            await asyncio.wait_for(bot.join(invite), PATIENCE)
        return len(streams)

    async def test_only_a_server_that_has_the_pinned_key_is_told_the_secret(self):
        real, other = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        self.assertEqual(await self.streams_opened(shown=real, signing=real, pinned=real), 1)
        self.assertEqual(await self.streams_opened(shown=other, signing=other, pinned=real), 0)
        self.assertEqual(await self.streams_opened(shown=real, signing=other, pinned=real), 0)
