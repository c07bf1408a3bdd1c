"""The models of release 0.3.0."""
