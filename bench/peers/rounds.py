"""DC-ELM's round, batched over the nodes. `tune` tries every form below and keeps the quickest."""

import itertools
import sys

import numpy as np
from scipy import sparse

from common import read_safetensors, serve, sigmoid_layer
from forms import dense_pull, quickest, sparse_pull

job = read_safetensors(sys.argv[1])
c, gamma = job["settings"]
nodes, _, outputs = job["t"].shape
hidden = len(job["bias"])
ridge = 1 / (nodes * c)

h = sigmoid_layer(job["x"], job["weight"], job["bias"])
omega = np.linalg.inv(h.mT @ h + ridge * np.eye(hidden))
first_beta = omega @ (h.mT @ job["t"])
step = gamma * ridge * omega

links = sparse.csr_array((np.ones(len(job["neighbours"])), job["neighbours"], job["offsets"]), (nodes, nodes))
pull_matrix = sparse.csr_array(links - sparse.diags_array(links.sum(axis=1)))


def left_product(a, x, out):
    return lambda: np.matmul(a, x, out=out)


def right_product(a, x, out):
    return lambda: np.matmul(x, a, out=out)


def row_blocks(a, x, out):
    """Products small enough for OpenBLAS to skip its packing."""
    blocks = next(count for count in range(max(1, hidden // 50), hidden + 1) if hidden % count == 0)
    a, x, out = a.reshape(nodes, blocks, -1, hidden), x[:, None], out.reshape(nodes, blocks, -1, outputs)
    return lambda: np.matmul(a, x, out=out)


def summed(a, x, out):
    return lambda: np.einsum("vij,vmj->vmi", a, x, out=out)


class Network:
    def __init__(self, pull_form, product_form):
        self.name = f"{pull_form.__name__}, {product_form.__name__}".replace("_", " ")
        self.by_output = product_form in (right_product, summed)
        self.beta = (first_beta.mT if self.by_output else first_beta).copy()
        pull, self.change = np.empty_like(self.beta), np.empty_like(self.beta)
        self.find_pull = pull_form(pull_matrix, self.beta.reshape(nodes, -1), pull.reshape(nodes, -1))
        self.find_change = product_form(step, pull, self.change)

    def advance(self, rounds):
        find_pull, find_change, beta, change = self.find_pull, self.find_change, self.beta, self.change
        for _ in range(rounds):
            find_pull()
            find_change()
            beta += change

    def betas(self):
        return (self.beta if self.by_output else self.beta.mT).ravel().tolist()


def tune():
    forms = itertools.product([dense_pull, sparse_pull], [left_product, right_product, row_blocks, summed])
    network = quickest(Network, forms)
    calls.update(advance=network.advance, betas=network.betas)
    return network.name


calls = {"tune": tune}
serve(calls)
