"""Scales, per-attribute differences and row distances."""
