"""Chooses the number of terms, and other options, by cross-validation."""
