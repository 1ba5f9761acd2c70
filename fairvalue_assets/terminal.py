"""Names and other text from users must not start a line on the terminal, or drive it."""

import re

# Control characters, Unicode's own line breaks, and the marks that reverse the order of text.
CONTROL = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


def as_lines(*lines: str) -> str:
    """One line for each, whatever it holds."""
    return "\n".join(re.sub(f"{CONTROL}+", " ", line) for line in lines)
