"""Make text to show: users' values that stay text, and counts."""


def printable(value: object) -> str:
    """The value as text on one line, with control and invisible characters spelled out."""
    text = str(value)
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"
