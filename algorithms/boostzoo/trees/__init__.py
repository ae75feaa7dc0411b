"""The histogram tree engine: bin once, then grow and apply trees in compiled code."""
