"""A histogram of the stronger half of each row's peaks, from which a tuning is estimated."""
