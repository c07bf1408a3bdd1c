"""Keep users' text from acting as anything but text."""


def printable(value: object) -> str:
    """The value as text on one line, with control and invisible characters spelled out."""
    text = str(value)
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    )
