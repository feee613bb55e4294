"""The class language model, its graph G, the penalties on it, and exports for other engines."""
