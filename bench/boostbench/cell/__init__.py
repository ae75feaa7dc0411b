"""One fit: selection, training and predictions."""
