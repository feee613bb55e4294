"""Labelled recordings, from the manifests that speech teams keep."""
