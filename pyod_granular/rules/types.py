"""A word among numbers or dates."""

FAILURE = r"(?i:\s*#|.*(?:err|invalid|undef))"  # what a program writes when it fails
# Words, or a limit such as "<0.5" or "65+".
STATUS = rf"(?!{FAILURE})(?:[^\W\d_](?:[^\W\d]|[ '.-])*|[<>≤≥]=? ?[\d.]+|\d+\+)"
