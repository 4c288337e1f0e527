"""R's `ppr`: its call and its model, and the classifier and cross-validation made of it."""
