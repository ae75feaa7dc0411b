"""From `params.yaml` and plugins to a checked list of cells."""
