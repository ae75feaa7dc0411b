"""One network on several devices, with a process each and torch's DistributedDataParallel.

The processes are plain commands, since a pool's workers may not use multiprocessing.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import cloudpickle
import torch
from torch import distributed

from boostzoo.nets.trainer import OnEpoch, Trained, Trainer
from boostzoo.runtime.atomic import atomic

_POLL_SECONDS = 0.1


def train(trainer: Trainer, on_epoch: OnEpoch) -> Trained:
    world = trainer.recipe.n_devices
    if trainer.device == "cuda" and world > (found := torch.cuda.device_count()):
        raise ValueError(f"n_devices is {world}, but the number of GPUs is {found}.")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    if sys.platform == "linux":
        environment.setdefault("GLOO_SOCKET_IFNAME", "lo")  # nothing leaves this machine

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        checkpoint = trainer.checkpoint or folder / "checkpoint"
        shared = replace(trainer, threads=max(1, trainer.threads // world), checkpoint=checkpoint)
        (folder / "trainer").write_bytes(cloudpickle.dumps(shared))
        ranks = []
        for rank in range(world):
            command = [sys.executable, "-m", __name__, str(folder), str(rank)]
            log = stack.enter_context((folder / f"log{rank}").open("w"))
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, env=environment)
            ranks.append(stack.enter_context(process))  # closing its input ends it
        while any(process.poll() != 0 for process in ranks):
            for rank, process in enumerate(ranks):
                if process.poll():
                    said = (folder / f"log{rank}").read_text().strip().rpartition("\n")[2]
                    raise RuntimeError(f"Training process {rank} of {world} failed: {said}")
            if (folder / "losses").exists():
                on_epoch(json.loads((folder / "losses").replace(folder / "read").read_bytes()))
            time.sleep(_POLL_SECONDS)
        return shared.train(on_epoch)  # the checkpoint is whole, so this only loads it


def _run_rank(folder: Path, rank: int) -> None:
    def follow_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    def tell_parent(losses: list[float]) -> None:
        if rank == 0:
            with atomic(folder / "losses") as file:
                file.write(json.dumps(losses).encode())

    threading.Thread(target=follow_parent, daemon=True).start()
    trainer: Trainer = pickle.loads((folder / "trainer").read_bytes())
    if trainer.device == "cuda":
        torch.cuda.set_device(rank)
    distributed.init_process_group(
        "nccl" if trainer.device == "cuda" else "gloo",
        (folder / "rendezvous").as_uri(),
        rank=rank,
        world_size=trainer.recipe.n_devices,
    )
    replace(trainer, rank=rank).train(tell_parent)
    distributed.destroy_process_group()


if __name__ == "__main__":
    _run_rank(Path(sys.argv[1]), int(sys.argv[2]))
