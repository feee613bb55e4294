"""Outcomes, curves and tuning."""
