from pathlib import Path

import pytest
from customers import QUICK, customers, written

from boostbench import cli


@pytest.fixture(scope="session")
def churn_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("churn")
    customers().to_csv(folder / "churn.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr("sys.argv", f"boostbench fit churn.csv --target left {QUICK} --out m".split())
        cli.main()
    return folder / "m"


@pytest.fixture
def predict(command, churn_model):
    """Predicts a table, saved as pandas or as `save` does it. Gives the result and the output."""

    def run(table, options="", save=None, name="new.csv", **style):
        save(table, Path(name)) if save else table.to_csv(name, index=False, **style)
        said = command(f"predict {churn_model} {name} --out out.csv {options}")
        return written(), " ".join(said.split())

    return run
