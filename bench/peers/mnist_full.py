"""The centralised ELM of `coppice run mnist-full`, with the filters of the run in the given folder."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

form, folder, *files = sys.argv[1:]
threads = int(os.environ["OMP_NUM_THREADS"])

# In the form "shares", the images are shared among Python's threads, and NumPy's BLAS keeps to one. The wheels
# of NumPy and SciPy each bring their own BLAS, which reads its number of threads as it loads.
os.environ["OPENBLAS_NUM_THREADS"] = "1" if form == "shares" else str(threads)
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
from scipy.linalg import blas, cho_factor, cho_solve

from common import read_idx, read_safetensors

with open(f"{folder}/result.json") as file:
    c = json.load(file)["settings"]["c"]
model = read_safetensors(f"{folder}/model.safetensors")
filters = np.ascontiguousarray(model["hidden.weight"].reshape(-1, 49).T) / 255
units = len(model["hidden.bias"])
BLOCK = 2000

# The means over 6 × 6 windows at stride 4, one axis at a time.
pool = np.array([[4 * window <= place < 4 * window + 6 for place in range(22)] for window in range(5)]) / 6


def deskew(images):
    """Mixes each pair of rows, then each pair of columns. The weights are the same all along a row."""
    images = images.reshape(-1, 28, 28)
    each, line = np.arange(len(images))[:, None], np.arange(28) - 13.5
    r, c = np.repeat(line, 28), np.tile(line, 28)
    sums = images.reshape(-1, 784) @ np.stack([np.ones(784), r, c, r * r, r * c], 1)
    mean_r, mean_c, rr, rc = (sums[:, 1:] / sums[:, :1]).T[:, :, None]
    x = mean_c + (rc - mean_r * mean_c) / (rr - mean_r**2) * line
    top, left = np.floor(mean_r).astype(int), np.floor(x).astype(int)
    down, right = (mean_r - top)[..., None], (x - left)[..., None]
    lines = sliding_window_view(np.pad(images, ((0, 0), (15, 15), (29, 29))), 29, 2)
    rows, columns = top + np.arange(28) + 15, np.clip(left + 29, 0, 57)
    mixed = (1 - down) * lines[each, rows, columns] + down * lines[each, rows + 1, columns]
    return (1 - right) * mixed[..., :-1] + right * mixed[..., 1:]


def fill(h, images):
    """An image at a time, so that its responses stay in cache."""
    responses = np.empty((484, filters.shape[1]))
    patches = sliding_window_view(deskew(images), (7, 7), (1, 2))
    for row, own in zip(h, patches):
        np.dot(own.reshape(484, 49), filters, out=responses)
        np.maximum(responses, 0, out=responses)
        means = pool @ (pool @ responses.reshape(22, -1)).reshape(5, 22, -1)
        np.sqrt(means.reshape(25, -1).T.ravel()[:units], out=row)


def blocks(images):
    h = np.empty((BLOCK, units))
    with ThreadPoolExecutor(threads) as executor:
        for top in range(0, len(images), BLOCK):
            shares = [np.array_split(array, threads if form == "shares" else 1) for array in (h, images[top : top + BLOCK])]
            list(executor.map(fill, *shares))
            yield slice(top, top + BLOCK), h


images, labels, test_images, test_labels = map(read_idx, files)
t = np.where(labels == np.arange(10), 1.0, -1.0)
p, q = np.zeros((units, units), order="F"), np.zeros((units, 10))
for rows, h in blocks(images):
    blas.dsyrk(1.0, h.T, beta=1.0, c=p, overwrite_c=True)
    q += blas.dgemm(1.0, h.T, t[rows])
p[np.diag_indices(units)] += 1 / c
beta = cho_solve(cho_factor(p, overwrite_a=True, check_finite=False), q, check_finite=False)

right = sum(((h @ beta).argmax(1) == test_labels[rows, 0]).sum() for rows, h in blocks(test_images))
gap = np.linalg.norm(beta - model["output.weight"]) / np.linalg.norm(beta)
print(json.dumps({"accuracy": right / len(test_labels), "gap": gap}))
