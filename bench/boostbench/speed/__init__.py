"""`boostbench speed`: our code beside its peers, in one run."""
