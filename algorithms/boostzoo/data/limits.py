"""The largest problem that a booster takes. It imports nothing, so readers can check it cheaply."""

MAX_ROWS = 20_000_000
MAX_CLASSES = 10_000
