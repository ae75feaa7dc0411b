"""One model, from its fit to the predictions for new rows."""
