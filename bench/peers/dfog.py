"""One pass of DFOG, a row at a time: logistic loss, L2 penalty, six agents on a ring. `tune` keeps the quicker form."""

import math
import sys
import time

import numpy as np

from common import read_safetensors, serve

job = read_safetensors(sys.argv[1])
mu, penalty, steps = job["settings"]
offsets, indices, values, owner = job["offsets"], job["indices"], job["values"], job["owner"]
labels = job["labels"].tolist()
agents, inputs = owner.max() + 1, len(owner)
mixing = sum(np.roll(np.eye(agents), shift, axis=1) for shift in (-1, 0, 1)) / 3
holds = agents * (owner == np.arange(agents)[:, None]).astype(float)

sparse_rows = [(indices[a:b], values[a:b], owner[indices[a:b]]) for a, b in zip(offsets, offsets[1:])]
dense_rows = np.zeros((len(labels), inputs))
for row, (columns, x, _) in zip(dense_rows, sparse_rows):
    row[columns] = x


def dense(count):
    w, mix, consensus = np.zeros(inputs), mixing.dot, range(int(steps))
    for t, (x, y) in enumerate(zip(dense_rows[:count], labels), 1):
        z = holds.dot(x * w)
        for _ in consensus:
            z = mix(z)
        rate = mu / math.sqrt(t)
        w *= 1 - rate * penalty
        w += (rate * y / (1 + np.exp(y * z)))[owner] * x
    return w


def sparse(count):
    w, mix, consensus = np.zeros(inputs), mixing.dot, range(int(steps))
    for t, ((columns, x, holders), y) in enumerate(zip(sparse_rows[:count], labels), 1):
        z = agents * np.bincount(holders, x * w[columns], agents)
        for _ in consensus:
            z = mix(z)
        rate = mu / math.sqrt(t)
        w *= 1 - rate * penalty
        w[columns] += (rate * y / (1 + np.exp(y * z)))[holders] * x
    return w


def seconds(form, count):
    start = time.perf_counter()
    form(count)
    return time.perf_counter() - start


def tune():
    best = min([dense, sparse] * 3, key=lambda form: seconds(form, 3000))
    calls["seconds"] = lambda: seconds(best, len(labels))
    calls["weights"] = lambda: best(len(labels)).tolist()


calls = {"tune": tune}
serve(calls)
