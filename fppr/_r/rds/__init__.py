"""Turns what R saved into models and data frames."""
