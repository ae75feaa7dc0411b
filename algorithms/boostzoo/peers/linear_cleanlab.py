"""Logistic regression with cleanlab, the usual way to run it on a backbone's features."""

from boostzoo.peers.clean_lab import WithCleanlab
from boostzoo.peers.controls import Linear


class CleanlabLinear(WithCleanlab, Linear):
    """The linear control, refitted without the rows whose labels cleanlab finds wrong."""
