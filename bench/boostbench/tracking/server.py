"""`boostbench ui`: MLflow's UI on loopback, and a link to the comparison."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

from boostbench.console import console
from boostbench.errors import UserError
from boostbench.tracking import location, view
from boostbench.tracking.experiment import own_experiments

_HOST, _USUAL_PORT = "127.0.0.1", 5000


def serve(port: int | None) -> None:
    folder, found = location.nearest_workspace(), {}
    if folder:
        os.chdir(folder)
        found = own_experiments(location.tracking_uri())
    uri = location.tracking_uri()
    if not found:
        raise UserError("There are no runs here yet. Try `make repro` or `boostbench run iris`.")
    if uri.startswith(("http://", "https://")):
        return _show_links(uri, found)

    port = _free_port(port)
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", uri]
    command += ["--host", _HOST, "--port", str(port), "--workers", "1"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    console.print("Starting MLflow...")
    with tempfile.TemporaryFile("w+") as log:
        server = psutil.Popen(command, env=environment, stdout=log, stderr=subprocess.STDOUT)
        try:
            while server.poll() is None and not _listening(port):
                time.sleep(0.2)
            if server.poll() is None:
                _show_links(f"http://{_HOST}:{port}", found)
                console.print("Ctrl-C stops it.")
                server.wait()
            log.seek(0)
            raise UserError(f"MLflow stopped:\n{log.read()[-2000:]}")
        except KeyboardInterrupt:
            pass
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in [*server.children(recursive=True), server]:
                    process.terminate()


def _show_links(server: str, found: dict[str, str]) -> None:
    for name, experiment_id in found.items():
        console.print(f"{name}: {view.link(server, experiment_id, view.MEANS)}")
        console.print(f"  each cell: {view.link(server, experiment_id, view.CELLS)}")


def _free_port(asked: int | None) -> int:
    try:
        with socket.create_server((_HOST, _USUAL_PORT if asked is None else asked)) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        if asked is None:
            return _free_port(0)
        raise UserError(f"Port {asked} cannot be used: {error}") from None


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
