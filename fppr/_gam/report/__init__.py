"""What a fit shows: its tables, summary, figures and diagnostics."""
