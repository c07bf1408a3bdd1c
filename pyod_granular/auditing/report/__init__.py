"""Views of one result: printed, in a notebook, as JSON, as a page and as a workbook.

Each is imported only when it is needed, since the last two need the `cli` extra.
"""
