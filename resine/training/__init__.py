"""`resine train`, `resine pretrain` and `resine evaluate`: data, objective, loops and scores."""
