"""`data.extract` from each kind of input, on Dask, against Lhotse, and at a million examples."""
