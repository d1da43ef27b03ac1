"""Instruments, and the ways to play them: from a recording, from notes, and in a sampler."""
