"""What every layer may use: array types, argument checks, warnings, limits and extras."""
