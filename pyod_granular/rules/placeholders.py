"""A value such as -999 or 1900-01-01 that stands for "unknown", however common it is."""

_NINES = [float("9" * n + end) for n in range(2, 13) for end in ("", ".9", ".99")]
CODES = tuple(sorted([*_NINES, *(-n for n in _NINES), -9, -888, -8888, -32768, 32767, 2**31 - 1]))
