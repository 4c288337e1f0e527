"""Reads a CSV file as R's read.csv does. `call` has the order of the steps."""
