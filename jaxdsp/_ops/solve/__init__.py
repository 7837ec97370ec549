"""Solves small symmetric or Hermitian systems in double precision, for `mvdr` and `wpe`.

An unknown that depends on earlier ones is set to zero, so a singular system has a finite answer.
"""
