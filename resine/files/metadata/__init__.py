"""What a file carries beside its sound: tags, speakers, its time of day, and a sampler's data."""
