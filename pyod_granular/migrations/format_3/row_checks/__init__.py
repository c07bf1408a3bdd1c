"""MixedOD's row checks as releases 0.2.0 and 0.3.0 scored them. Nothing here can be fitted.

No number may change.
"""
