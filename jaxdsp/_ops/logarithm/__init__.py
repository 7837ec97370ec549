"""The floored logarithm that ends a front end. XLA's CPU backend takes three times as long."""
