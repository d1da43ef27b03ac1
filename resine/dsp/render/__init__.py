"""Fast twins of the synthesizers in `resine.synth`."""
