"""A user's table to a data set, through one schema."""
