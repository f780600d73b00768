"""Objects that say that they fail, or that no controller answers."""
