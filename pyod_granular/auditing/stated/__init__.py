"""Rules that a person states: reading them, drafting them, and writing them as a data contract."""
