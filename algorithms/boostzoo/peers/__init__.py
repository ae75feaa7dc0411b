"""Other libraries' classifiers, behind the same interface as our boosters."""
