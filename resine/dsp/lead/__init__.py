"""Following the lead through a mix, and taking it out."""
