import json
import sys
import zlib

import numpy as np


def read_safetensors(path):
    content = np.fromfile(path, np.uint8)
    size = int(content[:8].view("<u8")[0])
    header = json.loads(content[8 : 8 + size].tobytes())
    header.pop("__metadata__", None)
    data = content[8 + size :]
    types = {"F64": "<f8", "I32": "<i4"}
    return {
        name: data[slice(*entry["data_offsets"])].view(types[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in header.items()
    }


def read_idx(path):
    with open(path, "rb") as file:
        content = file.read()
    if path.endswith(".gz"):
        content = zlib.decompress(content, 31, int.from_bytes(content[-4:], "little"))
    shape = np.frombuffer(content, ">i4", content[3], 4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * len(shape)).reshape(shape[0], -1)


def sigmoid(negated_sums, bias):
    z = negated_sums
    z -= bias
    with np.errstate(over="ignore"):
        np.exp(z, out=z)
    z += 1
    return np.reciprocal(z, out=z)


def sigmoid_layer(x, weight, bias):
    return sigmoid(x @ -weight.T, bias)


def serve(calls):
    """Answers each line `[name, argument…]` on standard input with that call's result."""
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(calls[name](*arguments)), flush=True)
