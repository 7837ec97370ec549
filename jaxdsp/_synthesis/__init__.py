"""Sound from controls that a model can learn (Engel et al., 2020)."""
