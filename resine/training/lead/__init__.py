"""Training the lead model on songs that are made up as it goes."""
