"""The algorithms' building blocks and the other smoothers, on plain arrays."""
