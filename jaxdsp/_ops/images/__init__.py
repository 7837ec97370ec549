"""The response of a shoebox room by the image-source method (Allen and Berkley, 1979).

Each image of the source adds a pulse, with the product of its reflections over its distance for an
amplitude. The images are made as they are needed and never stored, for derivatives either.
"""
