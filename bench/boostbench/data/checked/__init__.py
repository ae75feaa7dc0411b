"""The sample of rows that a person checks: how it is written, and how it comes back."""
