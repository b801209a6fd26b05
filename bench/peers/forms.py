"""Ways to apply a graph's matrix to all the nodes' weights, and the choice of a round's quickest form."""

import time

import numpy as np
from scipy.sparse._sparsetools import csr_matvecs


def dense_pull(matrix, beta, pull):
    dense = matrix.toarray()
    return lambda: np.dot(dense, beta, out=pull)


def sparse_pull(matrix, beta, pull):
    """SciPy's own loop, without the checks and the allocation around it."""
    arguments = (*matrix.shape, beta.shape[1], matrix.indptr, matrix.indices, matrix.data, beta.ravel(), pull.ravel())

    def run():
        pull.fill(0)
        csr_matvecs(*arguments)

    return run


def quickest(network_of, forms):
    """A fresh network, in the form whose round takes the least time."""

    def least_time(form):
        network, times = network_of(*form), []
        while len(times) < 2 or sum(times) < 0.15:
            start = time.perf_counter()
            network.advance(1)
            times.append(time.perf_counter() - start)
        return min(times)

    return network_of(*min(forms, key=least_time))
