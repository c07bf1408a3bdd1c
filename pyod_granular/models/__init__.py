"""One name for each estimator. Saved models name these modules, so the classes must stay put."""
