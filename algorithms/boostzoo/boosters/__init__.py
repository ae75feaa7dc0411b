"""A file for each booster, holding its round."""
