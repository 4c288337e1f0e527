"""Finds a model: the named parts, and then as many of the pursuit's terms as the data support."""
