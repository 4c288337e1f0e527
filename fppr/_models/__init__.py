"""Each kind of model: its call, its fit and its result."""
