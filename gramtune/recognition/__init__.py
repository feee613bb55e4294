"""From audio to meaning: the speech models, the search of G and the two-pass decision."""
