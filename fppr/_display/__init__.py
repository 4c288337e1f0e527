"""Text, HTML and plots, from plain data. Nothing here knows a model's class."""
