"""How words are said, and how alike they sound."""
