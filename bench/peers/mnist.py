"""`coppice run mnist` as one NumPy script. It takes the hidden layer, graph and partition from a run folder."""

import json
import sys

import numpy as np

from common import read_idx, read_safetensors, sigmoid_layer

folder, *files = sys.argv[1:]
with open(f"{folder}/result.json") as file:
    settings = json.load(file)["settings"]
nodes, hidden, c = settings["nodes"], settings["hidden"], settings["c"]
model = read_safetensors(f"{folder}/model.safetensors")
owner = read_safetensors(f"{folder}/nodes.safetensors")["owner"]


def examples(images, labels, each):
    labels = read_idx(labels)[:, 0]
    rows = np.sort(np.concatenate([np.flatnonzero(labels == digit)[:each] for digit in (3, 6)]))
    x = read_idx(images)[rows]
    blocks = (x[top : top + 500].astype(float) for top in range(0, len(x), 500))
    h = np.concatenate([sigmoid_layer(block, model["hidden.weight"], model["hidden.bias"]) for block in blocks])
    return h, np.where(labels[rows] == 6, 1.0, -1.0)


h, t = examples(*files[:2], 5000)
test_h, test_t = examples(*files[2:], 900)

by_node = np.argsort(owner, kind="stable").reshape(nodes, -1)
h, t = h[by_node], t[by_node][..., None]
p, q = h.mT @ h, h.mT @ t
central = np.linalg.solve(p.sum(0) + np.eye(hidden) / c, q.sum(0))[:, 0]
omega = np.linalg.inv(p + np.eye(hidden) / (nodes * c))
beta = (omega @ q)[..., 0]
step = settings["gamma"] / (nodes * c) * omega

ends = np.loadtxt(f"{folder}/graph.txt", int, usecols=(0, 1)).T
pull_matrix = np.zeros((nodes, nodes))
pull_matrix[ends[0], ends[1]] = pull_matrix[ends[1], ends[0]] = 1
pull_matrix -= np.diag(pull_matrix.sum(1))

pull, change = np.empty_like(beta), np.empty_like(beta)
pull_columns, change_columns = pull[..., None], change[..., None]
for _ in range(settings["rounds"]):
    np.dot(pull_matrix, beta, out=pull)
    np.matmul(step, pull_columns, out=change_columns)
    beta += change

accuracy = ((np.vstack([beta, central]) @ test_h.T > 0) == (test_t > 0)).mean(1)
result = {
    "distance": np.linalg.norm(beta - central, axis=1).max() / np.linalg.norm(central),
    "test": {"accuracy": accuracy[0], "mean": {"accuracy": accuracy[:-1].mean()}},
    "reference": {"accuracy": accuracy[-1]},
}
print(json.dumps(result))
