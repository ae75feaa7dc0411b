"""Data sets: the catalogue, downloads, readers, generated problems, splits and label noise."""
