"""Names that come from a file system."""

import re


def legible(name: str) -> str:
    """Replace the bytes of a file name that are not Unicode, which no page or font can hold."""
    return re.sub(r"[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", name)
