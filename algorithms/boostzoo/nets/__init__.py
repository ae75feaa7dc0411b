"""Networks and their trainer. `choice`, `placement`, `recipe` and `scaling` import no torch."""
