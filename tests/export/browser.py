"""Drives Chromium through a pipe, so that it needs no driver and opens no port."""

import base64
import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe"
)
#: In inches.
PAPERS = {"A4": (8.27, 11.69), "Letter": (8.5, 11)}


class Browser:
    def __init__(self, process):
        self._process, self._ids, self._unread = process, count(1), b""
        self._session, self.events = {}, []
        page = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **page)
        for part in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{part}.enable")

    def _next_message(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, "Chromium has ended"
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, **params):
        asked = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(asked).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._next_message()).get("id") != asked["id"]:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def load(self, method, **params):
        """Make a call that leads to another page, and wait for that."""
        self.events.clear()
        self.call(method, **params)
        while not self.told("Page.frameStoppedLoading"):
            self.events.append(self._next_message())

    def open(self, path):
        self.load("Page.navigate", url=path.as_uri())

    def told(self, method):
        """Return the events of one kind since the last page was asked for."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def run(self, function, *arguments):
        expression = f"({function})(...{json.dumps(arguments)})"
        done = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in done, done
        return done["result"].get("value")

    def as_phone(self, width=360, height=740):
        sizes = {"width": width, "height": height, "deviceScaleFactor": 1}
        self.call("Emulation.setDeviceMetricsOverride", mobile=True, **sizes)

    def printed(self, paper):
        width, height = PAPERS[paper]
        pdf = self.call("Page.printToPDF", paperWidth=width, paperHeight=height)
        return base64.b64decode(pdf["data"])


def count_pages(pdf):
    return len(re.findall(rb"/Type\s*/Page\b", pdf))


@contextmanager
def started():
    if CHROMIUM is None or os.name != "posix":
        pytest.skip("Chromium is not installed; on Debian it is chromium.")
    flags = _FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0)  # it will not start otherwise
    # Chromium reads from its file 3, and writes to 4.
    shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [*shell, CHROMIUM, *flags, f"--user-data-dir={profile}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                yield Browser(process)
            finally:
                process.terminate()
