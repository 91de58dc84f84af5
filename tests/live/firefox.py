"""Steers headless Firefox through Marionette, on loopback."""

import json
import os
import signal
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tests.live import kernel
from tests.live.browser import TIME_LIMIT_SECONDS, Browser

# The first lets the kernel choose the port, and the others keep it off the network.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True,
               "network.captive-portal-service.enabled": False,
               "network.connectivity-service.enabled": False}
KEYS = {"Enter": "\ue006", "Escape": "\ue00c", "Home": "\ue011", "ArrowLeft": "\ue012",
        "ArrowRight": "\ue014"}


class Firefox(Browser):
    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self.profile.name)
        (folder / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
        self.process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", folder],
            env={**os.environ, "HOME": str(folder)}, stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
        self.socket = socket.socket()
        self.stream = self.socket.makefile("rb")
        try:
            port = folder / "MarionetteActivePort"
            kernel.wait_until(lambda: port.exists() and port.read_text(), "Firefox")
            self.socket.settimeout(TIME_LIMIT_SECONDS)
            self.socket.connect(("127.0.0.1", int(port.read_text())))
            self.receive()
            self.call("NewSession")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.stream.close()
        self.socket.close()
        self.profile.cleanup()

    def receive(self) -> Any:
        length = b"".join(iter(lambda: self.stream.read(1).strip(b":"), b""))
        return json.loads(self.stream.read(int(length)))

    def call(self, command: str, **parameters: object) -> Any:
        text = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.socket.sendall(b"%d:%s" % (len(text), text))
        _, _, error, result = self.receive()
        if error:
            raise AssertionError(f"{command} {parameters}: {error['message']}")
        return result

    def open(self, page: Path) -> None:
        self.call("Navigate", url=page.as_uri())

    def evaluate(self, expression: str) -> Any:
        return self.call("ExecuteScript", script=f"return ({expression})", args=[])["value"]

    def resize(self, width: int, height: int) -> None:
        self.call("SetWindowRect", width=width, height=height)

    def click_at(self, x: float, y: float) -> None:
        self.call("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": [
            {"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0}]}])

    def press(self, key: str) -> None:
        self.insert(KEYS[key])

    def insert(self, text: str) -> None:
        self.call("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": [
            {"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]}])
