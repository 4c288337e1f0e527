"""The records that files and pickles hold. Each says its own sizes, and none knows the solver."""
