"""Networks and their trainer. Importing any module here imports torch."""
