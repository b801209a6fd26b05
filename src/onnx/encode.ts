// All that uses the ONNX library. It is a bundle of its own, which only `coppice export` loads.

import onnxProto, { type onnx as Proto } from 'onnx-proto';
import type { Attribute, Constant, ElementType, GraphBuilder, Port } from './graph.js';

const { onnx } = onnxProto;
const { DataType } = onnx.TensorProto;
const { AttributeType } = onnx.AttributeProto;

/** These are the versions of ONNX 1.8, which are old enough for any runtime in use. */
const IR_VERSION = 7;
const OPSET = { domain: '', version: 13 };
const ML_OPSET = { domain: 'ai.onnx.ml', version: 2 };
const ML_OPERATORS = ['LabelEncoder'];

const DATA_TYPES: Record<ElementType, number> = {
  float64: DataType.DOUBLE,
  int64: DataType.INT64,
  string: DataType.STRING,
};

/** The bytes of an .onnx file. */
export function encodeModel(
  { inputs, outputs, constants, operations }: GraphBuilder,
  producerVersion: string,
  metadata: Readonly<Record<string, string>>,
): Uint8Array {
  const node = operations.map(
    ({ operator, inputs, output, attributes }): Proto.INodeProto => ({
      name: output,
      opType: operator,
      domain: ML_OPERATORS.includes(operator) ? ML_OPSET.domain : OPSET.domain,
      input: [...inputs],
      output: [output],
      attribute: Object.entries(attributes).map(([name, value]) => ({ name, ...attributeOf(value) })),
    }),
  );
  return onnx.ModelProto.encode({
    irVersion: IR_VERSION,
    opsetImport: node.some(({ domain }) => domain === ML_OPSET.domain) ? [OPSET, ML_OPSET] : [OPSET],
    producerName: 'coppice',
    producerVersion,
    metadataProps: Object.entries(metadata).map(([key, value]) => ({ key, value })),
    graph: {
      name: 'coppice',
      node,
      initializer: constants.map(tensorOf),
      input: inputs.map(valueInfoOf),
      output: outputs.map(valueInfoOf),
    },
  }).finish();
}

const utf8 = (text: string): Uint8Array => Buffer.from(text);

function attributeOf(value: Attribute): Proto.IAttributeProto {
  if (typeof value === 'number') return { type: AttributeType.INT, i: value };
  if ('type' in value) return { type: AttributeType.INT, i: DATA_TYPES[value.type] };
  return value.every((item) => typeof item === 'string')
    ? { type: AttributeType.STRINGS, strings: value.map(utf8) }
    : { type: AttributeType.INTS, ints: [...value] };
}

function tensorOf({ name, shape, values }: Constant): Proto.ITensorProto {
  const dims = [...shape];
  if (!ArrayBuffer.isView(values))
    return { name, dims, dataType: DataType.STRING, stringData: values.map(utf8) };
  return {
    name,
    dims,
    dataType: values instanceof Float64Array ? DataType.DOUBLE : DataType.INT64,
    rawData: new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
  };
}

function valueInfoOf({ name, type, width }: Port): Proto.IValueInfoProto {
  const dim = [{ dimParam: 'rows' }, ...(width === undefined ? [] : [{ dimValue: width }])];
  return { name, type: { tensorType: { elemType: DATA_TYPES[type], shape: { dim } } } };
}
