"""Real workspaces, servers and commands. Nothing here reaches beyond loopback."""

import hashlib
import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from ruamel.yaml import YAML

from boostbench import cli
from boostbench.planning.scaffold import new_workspace

_FAULTY = "Raises", "Crashes", "Waits", "Hangs", "Swells"
MIRROR = os.environ.get("BOOSTBENCH_MIRROR", "")


@pytest.fixture(autouse=True, scope="session")
def _private_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        patch.setenv("BOOSTBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path_factory.mktemp("dvc")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        patch.delenv("BOOSTBENCH_MIRROR", raising=False)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.delenv("MLFLOW_EXPERIMENT_NAME", raising=False)
        yield


@pytest.fixture
def real_mirror():
    if not MIRROR or not Path(MIRROR).is_dir():
        pytest.skip("needs BOOSTBENCH_MIRROR to name a folder")
    return Path(MIRROR)


class Handler(SimpleHTTPRequestHandler):
    """Serves a folder, after going through the faults queued for a path."""

    def do_GET(self):
        self.server.asked.append(self.path)
        faults = self.server.faults.get(self.path, [])
        fault = faults.pop(0) if faults else None
        if fault == "silence":
            self.server.closing.wait(30)
        elif fault == "hang up":
            self.send_response(200)
            self.send_header("Content-Length", "100000")
            self.end_headers()
            self.wfile.write(b"1,2,a\n")
        elif fault == "stall":
            self.send_part(stalling=True)
        elif fault:
            self.send_error(fault)
        elif "Range" in self.headers:
            self.send_part(stalling=False)
        else:
            super().do_GET()

    def send_part(self, stalling):
        """The file from where a client asks, if it has not changed. A stall comes half way."""
        content = Path(self.translate_path(self.path)).read_bytes()
        tag, start = f'"{hashlib.sha256(content).hexdigest()}"', 0
        if self.headers.get("If-Range") == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        self.server.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start : (start + len(content)) // 2 if stalling else None])
        if stalling:
            self.server.closing.wait(30)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(folder):
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.asked, server.faults, server.closing = [], {}, threading.Event()
        server.starts = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.closing.set()
        server.shutdown()
        server.server_close()


@pytest.fixture
def make_mirror(tmp_path):
    def make(files):
        folder, sums = tmp_path / "mirror", ""
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
            sums += f"{hashlib.sha256(content).hexdigest()}  {name}\n"
        (folder / "SHA256SUMS").write_text(sums)
        return folder

    return make


class Workspace:
    """What `boostbench init` makes."""

    def __init__(self, path, origin=None):
        self.path = path
        if origin:
            origin.run("git", "clone", ".", str(path))
        else:
            new_workspace(path)

    def clone(self, path):
        return Workspace(path, origin=self)

    def commit(self):
        self.run("git", "add", "-A")
        self.run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "A study")

    def profile(self, scheduler=None, **settings):
        params = {"profile": "test", "scheduler": scheduler, "profiles": {"test": settings}}
        YAML().dump(params, self.path / "params.yaml")

    def stages(self, ok=True):
        return self.run("boostbench", "stage", "plan", "fetch", "run", "publish", ok=ok)

    def plugin(self, name, text):
        (self.path / "plugins").mkdir(exist_ok=True)
        (self.path / "plugins" / f"{name}.py").write_text(text)

    def start(self, *command, **options):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.path, **output, **options)

    def run(self, *command, ok=True):
        process = self.start(*command)
        said = process.communicate(timeout=300)[0]
        assert (process.returncode == 0) == ok, said
        return said

    def runs(self):
        from mlflow import MlflowClient

        self.client = MlflowClient(f"sqlite:///{self.path / 'mlflow.db'}")
        return self.client.search_runs([e.experiment_id for e in self.client.search_experiments()])

    def stored(self):
        return {p.name: p.stat().st_mtime_ns for p in self.path.glob("results/*/cells/*-*.json")}


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A workspace after one `dvc repro`, and what that printed."""
    space = Workspace(tmp_path_factory.mktemp("finished"))
    space.profile(
        about="<script>alert(1)</script> & 100% _plain_",
        datasets=["iris", "wine"],
        noise=[0, 0.2],
        seeds=2,
        boosters={
            "samme": {"n_estimators": 20, "grid": {"max_depth": [1, 2]}},
            "deep_samme": {"booster": "samme", "n_estimators": 20, "max_depth": 20},
            "sm-boost": {"n_estimators": 20},
            "class-weighted": {"n_estimators": 2, "epochs": 2},
        },
    )
    space.said = space.run("dvc", "repro")
    return space


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `boostbench` in this process and a new folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["boostbench", *shlex.split(line)])
        cli.main()
        return capsys.readouterr().out

    return run


class Services:
    """Long-lived commands on loopback, each in a folder and with a cache of its own."""

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def start(self, name, command):
        (folder := self.folder / name).mkdir(exist_ok=True)
        environment = os.environ | {"BOOSTBENCH_CACHE": str(folder / "cache")}
        environment["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
        environment.pop("MLFLOW_TRACKING_URI", None)
        with (folder / "log").open("a") as log:
            options = {"cwd": folder, "env": environment, "stdout": log, "stderr": log}
            self.started.append(subprocess.Popen(command.split(), **options))
        return self.started[-1]

    @staticmethod
    def kill(process):
        with suppress(psutil.NoSuchProcess):
            if process.poll() is None:
                parent = psutil.Process(process.pid)
                for each in [parent, *parent.children(recursive=True)]:
                    each.kill()
        process.wait()

    @staticmethod
    def free_port():
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return probe.getsockname()[1]

    @staticmethod
    def listening(port):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def services(tmp_path):
    yield (services := Services(tmp_path))
    for process in services.started:
        services.kill(process)


@pytest.fixture
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Install the boosters of `faulty.py` as a package would, and give the path of its copy."""
    site = tmp_path / "site"
    info = site / "faulty-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    points = "".join(f"{n.lower()} = faulty:{n}\n" for n in _FAULTY)
    (info / "entry_points.txt").write_text(f"[boostbench.boosters]\n{points}")
    monkeypatch.setenv("PYTHONPATH", str(site))
    return Path(shutil.copy(Path(__file__).with_name("faulty.py"), site))
