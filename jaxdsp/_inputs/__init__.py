"""Finds the examples in files, folders, globs, manifests, tar shards and Parquet files."""
