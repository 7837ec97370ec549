"""A loss that is made of `distance`'s sums. For short rows, one pass gives its gradient too."""
