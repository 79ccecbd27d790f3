"""The segment map: its types, its rules and its file."""
