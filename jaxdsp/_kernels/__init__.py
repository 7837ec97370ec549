"""JAX primitives, each with a native call and a portable twin."""
