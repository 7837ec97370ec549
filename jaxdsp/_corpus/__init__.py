"""Collections of recordings, of their features and of batches of either."""
