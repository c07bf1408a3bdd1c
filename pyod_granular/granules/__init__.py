"""The numerical cores of the detectors."""
