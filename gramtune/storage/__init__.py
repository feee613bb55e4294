"""The output folder: a cache of finished work, and releases. Local or `gs://` alike."""
