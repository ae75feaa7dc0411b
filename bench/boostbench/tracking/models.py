"""Uploading a model. It holds parts of its rows, so only `fit --log-model` does."""

import tempfile
import time
import uuid
from pathlib import Path

from boostbench.deployment import folder
from boostbench.deployment.card import Card
from boostbench.deployment.model import FittedModel
from boostbench.errors import UserError
from boostbench.tracking.entries import Entry
from boostbench.tracking.experiment import Experiment, explained

_EXPERIMENT = "models"
_FAILED = "The model is saved, but could not be uploaded."


def log_model(model: FittedModel) -> str:
    """As a logged model, with a run that holds its scores. Gives the model's URI."""
    entry = _entry(model.card)
    with explained(_FAILED):
        experiment = Experiment(_EXPERIMENT)
        run = experiment.start(entry, colour=None)
        try:
            experiment.write(run, entry)
            uri = _upload(model, experiment, run)
            experiment.finish(run, entry)
        finally:
            experiment.abandon()
    return uri


def _entry(card: Card) -> Entry:
    now = time.time()
    return Entry(
        id=uuid.uuid4().hex,
        name=f"{card.booster} on {card.data}",
        started=now,
        ended=now,
        tags={"kind": "model"},
        params={"booster": card.booster, "dataset": card.data, "rows": card.rows},
        points={(name, 0): value for name, value in card.held_out.metrics.items()},
    )


def _upload(model: FittedModel, experiment: Experiment, run: str) -> str:
    client = experiment.client
    logged = client.create_logged_model(experiment.id, "model", source_run_id=run)
    # A copy, since the user's folder may hold other files, such as predictions.
    with tempfile.TemporaryDirectory() as parent:
        folder.save(model, copy := Path(parent, "model"))
        try:
            client.log_model_artifacts(logged.model_id, str(copy))
        except Exception as error:  # each kind of storage has a client with errors of its own
            client.finalize_logged_model(logged.model_id, "FAILED")
            raise UserError(f"{_FAILED} {type(error).__name__}: {error}") from None
    return client.finalize_logged_model(logged.model_id, "READY").model_uri
