"""The smoothers of `jaxdsp.signal`: local fits, medians, trends and splines."""
