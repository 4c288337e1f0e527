"""The rows and the columns as the fit sees them."""
