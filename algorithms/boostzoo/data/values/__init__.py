"""Cells, as people write them, to values. The cells of a column are one Arrow array."""
