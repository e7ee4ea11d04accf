"""A real JupyterHub on loopback, set up as docs/setup.md says, and two kinds of student for it."""

import json
import os
import re
import secrets
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import requests
import websocket
from bs4 import BeautifulSoup
from jupyter_client.session import Session
from jupyter_server.services.kernels.connection.base import (
    deserialize_msg_from_ws_v1,
    serialize_msg_to_ws_v1,
)

from tests.browser.lab import TIMEOUT, Lab, free_port, serving

SETUP = Path(__file__).parents[2] / "docs/setup.md"
LECTURES = "my-lectures"
# In place of a real hub's accounts and addresses.
LOOPBACK = """
c.JupyterHub.bind_url = {url!r}
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[0]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[1]}"
c.JupyterHub.authenticator_class = "shared-password"
c.SharedPasswordAuthenticator.user_password = {password!r}
c.Authenticator.allow_all = True
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {homes!r}
c.Spawner.args = [
    "--allow-root",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.extension_manager=readonly",
]
"""


def documented_config():
    """The block of docs/setup.md that goes into jupyterhub_config.py."""
    blocks = re.findall(r"```py\n(.*?)```", SETUP.read_text(encoding="utf-8"), re.DOTALL)
    (config,) = [block for block in blocks if "c.Spawner.cmd" in block]
    return config


@dataclass(frozen=True)
class Hub:
    url: str
    password: str
    folder: Path
    process: psutil.Process


@contextmanager
def jupyterhub():
    """The hub of this Python's environment. Its students get the package as it is installed."""
    with TemporaryDirectory() as name:
        folder, password = Path(name), secrets.token_hex()
        url, ports = f"http://127.0.0.1:{free_port()}/course", (free_port(), free_port())
        homes = str(folder / "{username}")
        local = LOOPBACK.format(url=url, ports=ports, password=password, homes=homes)
        (folder / "jupyterhub_config.py").write_text(local + documented_config(), encoding="utf-8")
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        options = {"cwd": folder, "env": {"PATH": path, "HOME": name, "LANG": "C.UTF-8"}}
        with serving(["jupyterhub"], folder / "hub.log", "now running at", **options) as process:
            yield Hub(url, password, folder, psutil.Process(process.pid))


class BrowserStudent(Lab):
    """A student in Chromium."""

    def __init__(self, browser, hub, name):
        self.hub, self.name, self.url = hub, name, f"{hub.url}/user/{name}"
        super().__init__(browser, hub.folder / name / LECTURES)

    def _start_server(self, stack, command):
        """The hub does that, at login."""

    def log_in(self):
        self.page.goto(self.hub.url)
        self.page.get_by_label("Username").fill(self.name)
        self.page.get_by_label("Password").fill(self.hub.password)
        self.page.keyboard.press("Enter")
        self._wait_for_kernel(f"{LECTURES}/00_start_here.ipynb")

    def open(self, name):
        self.switch_to(f"{LECTURES}/{name}")


class ProtocolStudent:
    """Sends what a browser sends, through the hub's proxy, but draws and keeps nothing."""

    def __init__(self, hub, name):
        self.hub, self.name, self.url = hub, name, f"{hub.url}/user/{name}"
        self._web, self._session = requests.Session(), Session()
        self._web.trust_env = False  # no proxy lies between us and loopback
        self._pictures = {}  # for each figure's widget, the facts of its last picture
        self._widget_of_cell, self._serial = {}, 0

    def log_in(self):
        form = self._fetch("GET", f"{self.hub.url}/hub/login")
        answers = {"username": self.name, "password": self.hub.password}
        answers["_xsrf"] = self._web.cookies["_xsrf"]
        page, deadline = self._fetch("POST", form.url, data=answers), time.monotonic() + TIMEOUT
        while "spawn-pending" in page.url and time.monotonic() < deadline:
            time.sleep(1)
            page = self._fetch("GET", page.url)
        assert page.url.startswith(f"{self.url}/lab/tree/{LECTURES}/"), page.url
        config = BeautifulSoup(page.text, "html.parser").find(id="jupyter-config-data").string
        self._web.headers["Authorization"] = f"token {json.loads(config)['token']}"

    def open(self, name):
        path = f"{LECTURES}/{name}"
        cells = self._fetch("GET", f"{self.url}/api/contents/{path}").json()["content"]["cells"]
        self._code = {i: cell for i, cell in enumerate(cells) if cell["cell_type"] == "code"}
        wanted = {"path": path, "type": "notebook", "kernel": {"name": "python3"}}
        kernel = self._fetch("POST", f"{self.url}/api/sessions", json=wanted).json()["kernel"]
        self._socket = websocket.create_connection(
            f"ws{self.url.removeprefix('http')}/api/kernels/{kernel['id']}/channels",
            header={"Authorization": self._web.headers["Authorization"]},
            subprotocols=["v1.kernel.websocket.jupyter.org"],
            http_no_proxy=["127.0.0.1"],
            timeout=TIMEOUT,
        )

    def run_all(self):
        """Run every cell, and fail if any raises."""
        waiting = {
            self._send("execute_request", {"code": cell["source"], "silent": False}): index
            for index, cell in self._code.items()
        }
        while waiting:
            kind, parent, content = self._receive()
            assert kind != "error", content
            if picture := content.get("data", {}).get("state", {}).get("picture"):
                self._pictures[content["comm_id"]] = picture
                self._widget_of_cell[waiting[parent]] = content["comm_id"]
            if content.get("execution_state") == "idle":
                waiting.pop(parent, None)

    def move(self, index, name, position):
        """Move a slider of the figure in this cell. Return the seconds until its picture came."""
        widget, self._serial = self._widget_of_cell[index], self._serial + 1
        picture = self._pictures[widget]
        control = next(control for control in picture["controls"] if control["name"] == name)
        values = picture["values"] | {name: control["min"] + position * control["step"]}
        request = {"kind": "draw", "serial": self._serial, "layout": picture["layout"]}
        request |= {"values": values, "moves": [], "view": 0, "key": ""}
        data, started = {"method": "custom", "content": request}, time.perf_counter()
        sent = self._send("comm_msg", {"comm_id": widget, "data": data})
        while True:
            _, parent, content = self._receive()
            if parent == sent and content.get("data", {}).get("method") == "custom":
                self._pictures[widget] = picture = content["data"]["content"]["picture"]
                assert not picture["failed"], picture["readout"]
                return time.perf_counter() - started

    def _fetch(self, method, url, **options):
        response = self._web.request(method, url, timeout=TIMEOUT, **options)
        response.raise_for_status()
        return response

    def _send(self, kind, content):
        message = self._session.msg(kind, content)
        self._socket.send_binary(serialize_msg_to_ws_v1(message, "shell", self._session.pack))
        return message["msg_id"]

    def _receive(self):
        """The next message's kind, the id of the request that caused it, and its content."""
        _, parts = deserialize_msg_from_ws_v1(self._socket.recv())
        header, parent, _, content = map(json.loads, parts[:4])
        return header["msg_type"], parent.get("msg_id"), content
