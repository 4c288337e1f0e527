"""Many fits on subsamples, combined by their held-out error."""
