"""Records to and from a file. Nothing here knows a model's class: models register theirs."""
