"""Reads baked dalsegno maps in Python games and tools, with the standard library alone."""

from dalsegno_client.track_map import Level, MapError, Phrase, Section, TrackMap

__all__ = ["Level", "MapError", "Phrase", "Section", "TrackMap"]
