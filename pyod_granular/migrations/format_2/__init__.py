"""The models of release 0.2.0."""
