"""What every kind of model can do: be read, scored, drawn, updated and saved."""
