"""Turns fits that R saved into models."""
