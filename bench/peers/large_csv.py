"""A centralised ELM from a CSV file to saved weights, with the hidden layer of the run in the given folder."""

import json
import sys

import numpy as np

from common import read_safetensors, sigmoid_layer

path, folder = sys.argv[1:]
model = read_safetensors(f"{folder}/model.safetensors")
BLOCK = 2048

table = np.loadtxt(path, delimiter=",", skiprows=1)
shift, scale = table.mean(0), table.std(0)
table -= shift
table /= scale
p, q = np.eye(len(model["hidden.bias"])), 0
for top in range(0, len(table), BLOCK):
    rows = table[top : top + BLOCK]
    h = sigmoid_layer(rows[:, :-1], model["hidden.weight"], model["hidden.bias"])
    p += h.T @ h
    q += h.T @ rows[:, -1:]
beta = np.linalg.solve(p, q)
np.savez(f"{folder}/peer.npz", shift=shift, scale=scale, beta=beta)
print(json.dumps({"gap": np.linalg.norm(beta - model["output.weight"]) / np.linalg.norm(beta)}))
