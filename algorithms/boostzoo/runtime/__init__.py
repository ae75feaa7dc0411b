"""The machine under the boosters: devices, compiled kernels and files."""
