"""Products with dense weights. XLA does them well; under NumPy, BLAS would add its own threads."""
