"""A table with every kind of column, and ways to save it."""

import arff
import numpy as np
import pandas as pd

QUICK = "--booster sm-boost --rounds 20"


def customers(n=300, seed=0):
    """Every feature but `noise` bears on `left`, and `spend` most."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "customer_id": [f"{number:03d}" for number in range(n)],
            "spend": random.gamma(2, 700, n).round(2),
            "visits": random.poisson(5, n),
            "city": random.choice(["Köln", "Paris, TX", "@Oslo"], n),
            "code": random.choice(["01", "1", "1.10", "x"], n),
            "since": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(900, size=n), "D"),
            "called": [
                f"{minutes // 60}:{minutes % 60:02d}" for minutes in random.integers(1440, size=n)
            ],
            "share": [f"{percent}%" for percent in random.integers(100, size=n)],
            "active": random.random(n) < 0.5,
            "noise": random.normal(size=n).round(3),
        }
    )
    signs = table["city"] == "Köln", table["code"] == "01", table["active"], table["visits"] > 5
    signs += table["since"] > "2021-03", table["called"] > "18", table["share"] > "5"
    score = table["spend"] / 400 + sum(signs) + random.normal(size=n) / 2
    table["left"] = np.where(score > 7.5, "yes", "no")
    return table.assign(spend=table["spend"].mask(random.random(n) < 0.05))


def german(table, path):
    spend = table["spend"].map(lambda x: f"{x:_.2f}".replace(".", ",").replace("_", "."), "ignore")
    table.assign(spend=spend).to_csv(
        path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y"
    )


def as_arff(table, path):
    table = table.astype({"since": str, "active": int})
    kinds = {name: "STRING" if table[name].dtype.kind == "O" else "REAL" for name in table}
    kinds["city"] = sorted(set(table["city"]))
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    with path.open("w", encoding="utf-8") as file:
        arff.dump({"relation": "t", "attributes": list(kinds.items()), "data": rows}, file)


SAVERS = {
    "t.csv": lambda table, path: table.to_csv(path, index=False),
    "german.csv": german,
    "t.tsv.gz": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "t.xlsx": lambda table, path: table.to_excel(path, index=False),
    "t.parquet": lambda table, path: table.astype({"city": "category"}).to_parquet(path),
    "t.arff": as_arff,
}


def written(path="out.csv"):
    """Every digit, and ids as text."""
    return pd.read_csv(
        path, dtype={"customer_id": str, "prediction": str}, float_precision="round_trip"
    )
