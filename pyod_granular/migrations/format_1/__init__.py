"""The models of release 0.1.0."""
