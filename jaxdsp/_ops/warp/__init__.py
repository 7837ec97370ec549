"""Dynamic time warping (Sakoe and Chiba, 1978): the cheapest way to each cell of a matrix of costs.

D[i, j] is the least, over the steps (a, b), of D[i - a, j - b] + factor C[i, j] + penalty. A path
may also start, for C[i, j], at the first cell or anywhere in the first row. The soft least of
several values is -log(sum(exp(-value))) (Cuturi and Blondel, 2017).
"""
