"""Find out which booster to trust on your data, above all when labels are noisy."""
