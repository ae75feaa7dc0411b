"""The store, the study that it holds, and the metrics."""
