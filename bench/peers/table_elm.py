"""A centralised ELM from blocks of rows to saved weights, with the hidden layer of the run in the given folder."""

import json

import numpy as np

from common import read_safetensors, sigmoid

BLOCK = 2048


def train(folder, targets, inputs_of, shift, scale):
    """`inputs_of` gives a slice of the rows. They are not scaled, since scaling the weights is less work."""
    model = read_safetensors(f"{folder}/model.safetensors")
    negated = -(model["hidden.weight"] / scale).T
    bias = model["hidden.bias"] + shift @ negated
    targets = (targets - targets.mean()) / targets.std()
    p, q = np.eye(len(bias)), 0
    for top in range(0, len(targets), BLOCK):
        rows = slice(top, top + BLOCK)
        h = sigmoid(inputs_of(rows) @ negated, bias)
        p += h.T @ h
        q += targets[rows] @ h
    beta = np.linalg.solve(p, q)
    np.savez(f"{folder}/../peer.npz", shift=shift, scale=scale, beta=beta)
    print(json.dumps({"gap": np.linalg.norm(beta - model["output.weight"].ravel()) / np.linalg.norm(beta)}))
