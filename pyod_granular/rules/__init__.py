"""What a table keeps to. `rule.py` says what a rule is, and `catalogue.py` lists the kinds."""
