"""Feature folders, of `.npy` files or of Parquet. docs/feature-folders.md has the formats."""
