"""Models to and from files and pickles.

schema      the name of every stored record and field
records     live objects to and from those; models register their own classes
files       `save` and `load`, with `archive` for the container and `values` for labels
pickles     the same records, in a pickle
upgrade/    all that knows of earlier releases
"""
