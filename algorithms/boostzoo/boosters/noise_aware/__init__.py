"""The noise-aware booster and its random views of the rows."""
