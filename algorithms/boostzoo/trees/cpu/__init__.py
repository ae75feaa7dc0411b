"""The tree engine on a CPU, compiled by numba."""
