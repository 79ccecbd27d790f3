"""From audio to structure: features, beats, grid, bars, boundaries, form, roles."""
