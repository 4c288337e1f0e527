"""Fits a list of parts to a family, without knowing which kinds they are."""
