"""Says whether a fit has the bits of one that R saved and, if not, why."""
