"""How good the maps are: reference audio, constructed sets, measures and their table."""
