"""Checks an ONNX file and runs it. Standard input has its path and its inputs, as JSON."""

import json
import sys

import numpy as np
import onnx
import onnxruntime

path, given = json.load(sys.stdin)
onnx.checker.check_model(path, full_check=True)
session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
types = {port.name: object if port.type == "tensor(string)" else float for port in session.get_inputs()}
results = session.run(None, {name: np.array(values, types[name]) for name, values in given.items()})
outputs = {port.name: result.tolist() for port, result in zip(session.get_outputs(), results)}
metadata = {key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()}
print(json.dumps({"outputs": outputs, "metadata": metadata}))
