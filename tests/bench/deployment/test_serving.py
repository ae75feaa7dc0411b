"""MLflow gives the same predictions as `boostbench predict`, from raw rows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import requests
from customers import QUICK, customers, german, written
from pandas.testing import assert_frame_equal
from sklearn.datasets import load_iris


def assert_same(served, expected):
    expected = expected.drop(columns=["row", "customer_id"], errors="ignore")
    assert_frame_equal(pd.DataFrame(served), expected, check_dtype=False, rtol=1e-12)


def test_a_real_server(command, services, wait_for):
    german(customers(), Path("t.csv"))
    command(f"fit t.csv --target left {QUICK} --costs 3 1 --out m")
    port = services.free_port()
    serve = f"mlflow models serve -m {Path('m').absolute()} --env-manager local"
    server = services.start("server", f"{serve} --host 127.0.0.1 --port {port}")
    command("predict m t.csv --out out.csv")
    wait_for(lambda: server.poll() is not None or services.listening(port))

    def post(content, kind):
        address = f"http://127.0.0.1:{port}/invocations"
        return requests.post(address, content, headers={"Content-Type": kind}, timeout=60).json()

    def as_json(rows):
        records = json.loads(rows.to_json(orient="records", date_format="iso"))
        return post(json.dumps({"dataframe_records": records}), "application/json")

    texts = pd.read_csv("t.csv", sep=";", dtype=str)
    for answer in post(texts.to_csv().encode(), "text/csv"), as_json(texts), as_json(customers()):
        assert_same(answer["predictions"], written())
    assert_same(as_json(texts[:1])["predictions"], written()[:1])
    assert "missing inputs ['city']" in as_json(texts.drop(columns="city"))["message"]
    assert "number for a day" in as_json(texts.assign(since=45292))["message"]


def test_a_frame_with_its_own_types(predict, churn_model):
    from mlflow.pyfunc import load_model

    table = customers(50, seed=2)
    assert_same(load_model(churn_model).predict(table), predict(table)[0])


def test_an_array(command):
    from mlflow.pyfunc import load_model

    X, y = load_iris(return_X_y=True)
    np.savez("t.npz", X=X, y=y)
    command(f"fit t.npz {QUICK} --out m")
    command("predict m t.npz --out out.csv")
    assert_same(load_model("m").predict(X), written())
