"""The tables of results, as frames of text, for tables.py."""
