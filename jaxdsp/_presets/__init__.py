"""Model front ends, each defined once for arrays, streams and `host`."""
