"""A railway phone menu to try gramtune on, with synthesized speech."""
