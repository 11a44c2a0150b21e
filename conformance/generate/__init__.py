"""Writes conformance vectors whose expectations come from the reference. Internal."""
