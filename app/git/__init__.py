"""Rebases, reverts, cherry-picks and stacks, in a cache of bare clones. Nothing is checked out."""
