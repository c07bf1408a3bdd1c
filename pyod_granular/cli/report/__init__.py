"""What `detect` found, for the terminal, a workbook or a page; and a workbook's verdicts.

The workbook's and the page's modules are imported only when they are needed.
"""
