"""Changes of sample rate."""
