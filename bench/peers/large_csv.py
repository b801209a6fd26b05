"""Trains on a CSV file of numbers, which it holds only once."""

import sys

import numpy as np

from table_elm import train

path, folder = sys.argv[1:]
table = np.loadtxt(path, delimiter=",", skiprows=1)
x = table[:, :-1]
shift = x.mean(0)
scale = np.sqrt(np.einsum("ij,ij->j", x, x) / len(x) - shift**2)
train(folder, table[:, -1], lambda rows: x[rows], shift, scale)
