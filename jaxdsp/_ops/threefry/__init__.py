"""JAX's default generator, with its hash as a kernel. Every bit is the same.

On the CPU, XLA compiles each use of that hash as a loop of its own, and an augmentation has
several. JAX's distributions take these keys like any other.
"""
