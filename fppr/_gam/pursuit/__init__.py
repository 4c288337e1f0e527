"""Finds a model: the named terms, and then as many ridge terms as the data support.

search               the one way in
named_terms          their fit, with a start for each index
growth               adds ridge terms, from the starts that `directions` proposes
knots                moves them with a direction, and checks whether there are enough
held_out             whether the ridge terms predict
additive             a ridge term for each column, in place of the search
treatments           what the terms lack of the curves along which treatments depend on them
plain_slopes         the unpenalised slopes beside the ridge terms
"""
