"""The boundary, signals, the type rule and argument checks."""
