"""How large a grammar may be. Past these it is refused, before it can exhaust time or memory."""

MAX_FILE_BYTES = 32_000_000
MAX_ENTRIES = 500_000
MAX_NESTING = 100
MAX_REPEAT = 1000
MAX_ARCS = 2_000_000

CENTRE_RECURSION_DEPTH = 5
"""How often a rule may stand inside itself with words on both sides. Deeper is out of grammar."""
