"""Saved models: fppr's own file format, and R's."""
