"""Says how far a fit is from R's, and why.

call          `compare`, which tells a saved fit from plain numbers
comparison    what it returns, and the verdict
diagnosis     looks for the causes in a saved fit, with `settings`, `columns`, `rows` and the rest
numbers       reads plain numbers, and pairs them with ours
search        looks for the refit that gives those numbers
"""
