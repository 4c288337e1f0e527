"""The one way from a user's arguments, tables and files to checked training data."""
