"""Runs the script against a mock of kubectl, and the `phalanx` binary that PHALANX names."""

import http.server
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import create_match

PHALANX = Path(os.environ["PHALANX"]).resolve()
TOKEN = "the-token-of-this-fleet"
DUEL = '{"scenario":"duel"}'
PATIENCE = 180  # Only ends a test that hangs.

# Gives the answers in `states` in turn, and then the last for good. Making a folder is atomic.
KUBECTL = """#!/bin/sh
cd "$(dirname "$0")" || exit
call=1
until mkdir "calls/$call" 2>/dev/null; do call=$((call + 1)); done
state=$(head -n "$call" states | tail -n 1)
[ "$state" != Forbidden ] || { echo "the user may not allocate" >&2; exit 1; }
sed "s/STATE/$state/" allocation.json
"""


def status_of(*pod_addresses):
    addresses = [{"type": "PodIP", "address": address} for address in pod_addresses]
    return {"state": "STATE", "addresses": [{"type": "Hostname", "address": "node"}, *addresses]}


class Fleet(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "calls").mkdir()
        (self.folder / "kubectl").write_text(KUBECTL)
        (self.folder / "kubectl").chmod(0o700)
        dual_stack = {"status": status_of("::1", "127.0.0.1")}
        (self.folder / "allocation.json").write_text(json.dumps(dual_stack))
        self.environment = {"PATH": f"{self.folder}:{os.defpath}", "PHALANX_API_TOKEN": TOKEN}

    def allocator_answers(self, *states):
        (self.folder / "states").write_text("\n".join(states) + "\n")

    def allocations(self):
        return len(list((self.folder / "calls").iterdir()))

    def start_server(self):
        """Gives the port of a real server's API."""
        command = [PHALANX, "serve", "--listen", "127.0.0.1:0", "--api", "127.0.0.1:0"]
        command += ["--no-http", "--json", "--data", self.folder / "data"]
        quiet = {**self.environment, "RUST_LOG": "error"}
        server = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE, env=quiet))
        self.addCleanup(server.kill)
        return json.loads(server.stdout.readline())["api"].rsplit(":", 1)[1]

    def start_mock(self, *codes):
        """Gives the port of an API that fails in these ways first, and the keys that it gets."""
        keys = []

        class Api(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                code = (*codes, None)[len(keys)]
                keys.append(self.headers["Idempotency-Key"])
                if code != "silence":
                    self.send_response_only(503 if code else 201)
                    self.end_headers()
                    body = {"error": {"code": code, "message": code}} if code else {"id": "1"}
                    self.wfile.write(json.dumps(body).encode())

        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Api))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return server.server_port, keys

    def create(self, port, request=DUEL, patience=PATIENCE):
        command = [sys.executable, create_match.__file__, request]
        command += [f"--port={port}", f"--patience={patience}"]
        return subprocess.run(command, capture_output=True, text=True, env=self.environment)

    def test_twenty_callers_of_whom_nineteen_are_refused_all_get_their_own_match(self):
        self.allocator_answers("Allocated", *["UnAllocated"] * 19, "Contention", "Allocated")
        port = self.start_server()
        with ThreadPoolExecutor(20) as callers:
            results = list(callers.map(self.create, [port] * 20))
        self.assertEqual({(it.returncode, it.stderr) for it in results}, {(0, "")})
        invites = {json.loads(it.stdout)["invites"]["seats"][0] for it in results}
        self.assertEqual((len(invites), self.allocations()), (20, 40))

    def test_a_lost_or_busy_answer_is_asked_for_again_with_the_same_key_and_room(self):
        self.allocator_answers("Allocated")
        port, keys = self.start_mock("silence", "busy")
        self.assertEqual(self.create(port).returncode, 0)
        self.assertEqual((keys, self.allocations()), ([keys[0]] * 3, 1))

    def test_a_server_without_room_leads_to_another_allocation(self):
        self.allocator_answers("Allocated")
        port, _ = self.start_mock("draining", "full")
        self.assertEqual((self.create(port).returncode, self.allocations()), (0, 3))

    def test_it_says_why_it_gives_up(self):
        port = self.start_server()
        self.allocator_answers("Allocated")
        self.assertIn("refuses the match", self.create(port, '{"scenario":"none"}').stderr)
        self.allocator_answers("UnAllocated")
        self.assertIn("answers UnAllocated", self.create(port, patience=0).stderr)
        self.allocator_answers("Forbidden")
        self.assertIn("may not allocate", self.create(port).stderr)


class Addresses(unittest.TestCase):
    def test_the_token_goes_to_a_public_address_only_if_that_is_allowed(self):
        def usable(*addresses, allow_public=False):
            return create_match.pod_addresses(status_of(*addresses), allow_public=allow_public)

        self.assertEqual(usable("fd00::5", "10.0.0.5"), ["10.0.0.5", "fd00::5"])
        self.assertEqual(usable("2600::5", "100.64.0.5"), ["100.64.0.5"])
        self.assertEqual(usable("2600::5", allow_public=True), ["2600::5"])
        self.assertRaises(create_match.Failure, usable, "2600::5")


class Manifests(unittest.TestCase):
    def number(self, manifest, key):
        text = Path(__file__).with_name(manifest).read_text()
        found = re.search(rf"^ +{key}: (\d+)$", text, re.MULTILINE)
        return found and int(found[1])

    def test_applying_the_fleet_again_does_not_resize_it(self):
        self.assertIsNone(self.number("fleet.yaml", "replicas"))

    def test_a_whole_server_is_always_spare_for_a_rollout(self):
        rooms = self.number("fleet.yaml", "capacity")
        self.assertGreater(self.number("autoscaler.yaml", "bufferSize"), rooms)
        self.assertGreaterEqual(self.number("autoscaler.yaml", "minCapacity"), 2 * rooms)
        self.assertLessEqual(self.number("autoscaler.yaml", "seconds"), 2)
