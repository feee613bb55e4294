"""Beam's `--setup_file` builds the workers' package from this file."""

from setuptools import setup

setup()
