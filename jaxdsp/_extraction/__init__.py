"""Runs a function of one clip over a corpus, for `data.extract` and `jaxdsp features`."""
