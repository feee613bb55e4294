"""Tune grammar-based speech recognition on Apache Beam."""
