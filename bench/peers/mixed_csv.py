"""Trains on a CSV file whose last inputs are text. A gap takes its column's mean, or no category."""

import sys

import numpy as np
import pandas as pd

from table_elm import train

path, folder = sys.argv[1:]
texts = list(pd.read_csv(path, nrows=100).select_dtypes(exclude="number"))
frame = pd.read_csv(path, dtype=dict.fromkeys(texts, "category"))
targets = frame.pop("y").to_numpy()
categories = [frame.pop(name).cat for name in texts]
codes = [column.codes.to_numpy() for column in categories]
# The last row, which a gap's code of −1 picks, is all zeros.
one_hots = [np.eye(len(column.categories) + 1)[:, :-1] for column in categories]

numbers = [frame[name].to_numpy() for name in frame]
shift, scale = [], []
for column in numbers:
    known = column[~np.isnan(column)]
    shift.append(known.mean())
    scale.append(np.sqrt(known @ known / len(known) - shift[-1] ** 2))
fills = np.array(shift)


def inputs_of(rows):
    x = np.array([column[rows] for column in numbers]).T
    spread = [one_hot.take(code[rows], 0) for one_hot, code in zip(one_hots, codes)]
    return np.hstack([np.where(np.isnan(x), fills, x), *spread])


width = sum(one_hot.shape[1] for one_hot in one_hots)
train(folder, targets, inputs_of, np.r_[shift, np.zeros(width)], np.r_[scale, np.ones(width)])
