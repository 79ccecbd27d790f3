"""Sets that are made from a seed, for what no labelled corpus covers.

Nothing here is shared with the generators of training data, so that these stay a check on them.
"""
