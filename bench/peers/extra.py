"""EXTRA's round, batched over the nodes, with no allocation. `tune` tries every form below and keeps the quickest."""

import itertools
import sys

import numpy as np
from scipy import sparse, special
from scipy.sparse import _sparsetools

from common import read_safetensors, serve, sigmoid_layer
from forms import dense_pull, quickest, sparse_pull

job = read_safetensors(sys.argv[1])
step = float(sys.argv[2])
nodes = len(job["offsets"]) - 1
ridge = 1 / (nodes * job["settings"][0])

degrees = np.diff(job["offsets"])
metropolis = 1 / (1 + np.maximum(np.repeat(degrees, degrees), degrees[job["neighbours"]]))
links = sparse.csr_array((metropolis, job["neighbours"], job["offsets"]), (nodes, nodes))
# (W − I)/2
half_pull = sparse.csr_array(links - sparse.diags_array(links.sum(axis=1))) / 2


def squared_error():
    """Forms that put x − α∇f(x) in `out`, but for the constant αQ, which y carries."""
    h = sigmoid_layer(job["x"], job["weight"], job["bias"])
    size = h.shape[2]
    a = (1 - step * ridge) * np.eye(size) - step * (h.mT @ h)

    def left_product(x, out):
        x, out = x[:, :, None], out[:, :, None]
        return lambda: np.matmul(a, x, out=out)

    def right_product(x, out):
        x, out = x[:, None], out[:, None]
        return lambda: np.matmul(x, a, out=out)

    def summed(x, out):
        return lambda: np.einsum("vij,vj->vi", a, x, out=out)

    return [left_product, right_product, summed], -step * (h.mT @ job["t"])[:, :, 0]


def logistic():
    """The same for sparse rows. One block-diagonal matrix holds all the nodes' rows, each times its label."""
    size = int(job["settings"][1])
    rows = sparse.csr_array((job["values"], job["columns"], job["row_offsets"]), (len(job["labels"]), size))
    signed = sparse.csr_array(sparse.diags_array(2 * job["labels"] - 1) @ rows)
    shards = np.split(job["shard_rows"], job["shard_offsets"][1:-1])
    h = sparse.block_diag([signed[own] for own in shards], format="csr")
    margins = np.empty(h.shape[0])

    def adder(matrix, x, out):
        indices = (matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32))
        arguments = (*matrix.shape, *indices, matrix.data, x, out)
        add = getattr(_sparsetools, f"{matrix.format}_matvec")
        return lambda: add(*arguments)

    def by_exp():
        np.exp(margins, out=margins)
        np.add(margins, 1, out=margins)
        np.divide(step, margins, out=margins)

    def by_expit():
        special.expit(np.negative(margins, out=margins), out=margins)
        np.multiply(margins, step, out=margins)

    def form(forward, backward, find_slopes):
        def bind(x, out):
            add_margins = adder(h.asformat(forward), x.ravel(), margins)
            add_rows = adder(h.T.asformat(backward), margins, out.ravel())

            def run():
                margins.fill(0)
                add_margins()
                find_slopes()
                np.multiply(x, 1 - step * ridge, out=out)
                add_rows()

            return run

        bind.__name__ = f"{forward} then {backward}, {find_slopes.__name__}"
        return bind

    choices = itertools.product(["csr", "csc"], ["csr", "csc"], [by_exp, by_expit])
    return [form(*choice) for choice in choices], np.zeros((nodes, size))


descents, first_y = logistic() if "labels" in job else squared_error()


class Network:
    def __init__(self, mix_form, descent_form):
        self.name = f"{mix_form.__name__}, {descent_form.__name__}".replace("_", " ")
        self.x, self.pull, self.moved = (np.zeros_like(first_y) for _ in range(3))
        self.y = first_y.copy()
        self.find_pull, self.descend = mix_form(half_pull, self.x, self.pull), descent_form(self.x, self.moved)

    def advance(self, rounds):
        """With p = (Wx − x)/2, EXTRA is y ← y − p, and then x ← x − α∇f(x) + p − y."""
        find_pull, descend, x, y, pull, moved = self.find_pull, self.descend, self.x, self.y, self.pull, self.moved
        add = np.add
        for _ in range(rounds):
            find_pull()
            descend()
            y -= pull
            add(moved, pull, x)
            x -= y

    def betas(self):
        return self.x.ravel().tolist()


def tune():
    network = quickest(Network, itertools.product([dense_pull, sparse_pull], descents))
    calls.update(advance=network.advance, betas=network.betas)
    return network.name


calls = {"tune": tune}
serve(calls)
