"""Whole jobs, each a chain of transforms."""
