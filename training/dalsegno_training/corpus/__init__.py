"""Labelled music, and the audio that is rendered from it."""
