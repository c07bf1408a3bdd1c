"""One estimator a file. Saved models name these modules, so the classes must stay put."""
