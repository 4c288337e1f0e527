"""Writes a `ppr` fit as R source."""
