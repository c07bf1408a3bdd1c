"""Rules that tables obey, found on plain arrays and texts. Nothing here knows of a model."""
