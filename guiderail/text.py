"""Plain text for people to read."""


def aligned(rows: list[list[str]]) -> list[str]:
    """Indented lines of a table: the first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  " + "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for label, *cells in rows
    ]


def printable(text: str) -> str:
    """Names come from files: keep line breaks and terminal escapes out of the tables."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
