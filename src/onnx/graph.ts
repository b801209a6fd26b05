// An ONNX graph as plain data. Only `encode.ts` knows how a file spells it.

/** The name of a tensor in the graph. */
export type Value = string;

export type ElementType = 'float64' | 'int64' | 'string';

export interface Constant {
  readonly name: Value;
  readonly shape: readonly number[];
  readonly values: Float64Array | BigInt64Array | readonly string[];
}

export type Attribute = number | readonly number[] | readonly string[] | { readonly type: ElementType };

export interface Operation {
  readonly operator: string;
  readonly inputs: readonly Value[];
  readonly output: Value;
  readonly attributes: Readonly<Record<string, Attribute>>;
}

/** An input or an output. It has an entry for each row, or `width` of them. */
export interface Port {
  readonly name: Value;
  readonly type: ElementType;
  readonly width?: number;
}

/** Collects operations in the order in which they run, and gives each tensor a name of its own. */
export class GraphBuilder {
  readonly inputs: Port[] = [];
  readonly outputs: Port[] = [];
  readonly constants: Constant[] = [];
  readonly operations: Operation[] = [];
  /** Inputs and outputs share one space of names with all other tensors. */
  readonly #taken: Set<string>;

  /** The names of the user's columns are kept free for `column`. */
  constructor(columns: readonly string[]) {
    this.#taken = new Set(columns);
  }

  /** Declares the input for one of the user's columns. */
  column(name: string, type: ElementType): Value {
    this.inputs.push({ name, type });
    return name;
  }

  /** Declares an input that has many numbers in each row. */
  table(name: string, width: number): Value {
    const port: Port = { name: this.#unused(name), type: 'float64', width };
    this.inputs.push(port);
    return port.name;
  }

  output(port: Port, value: Value): void {
    const name = this.#unused(port.name);
    this.outputs.push({ ...port, name });
    this.operations.push({ operator: 'Identity', inputs: [value], output: name, attributes: {} });
  }

  /** Adds an operator of ONNX, and returns its result. */
  apply(operator: string, inputs: readonly Value[], attributes: Operation['attributes'] = {}): Value {
    const output = this.#unused(`${operator}_${this.operations.length}`);
    this.operations.push({ operator, inputs, output, attributes });
    return output;
  }

  /** A matrix, or any other tensor of numbers, from its entries in row-major order. */
  numbers(values: ArrayLike<number>, shape: readonly number[]): Value {
    return this.#constant(values instanceof Float64Array ? values : Float64Array.from(values), shape);
  }

  /** One row, which is broadcast over all the rows. */
  row(values: ArrayLike<number>): Value {
    return this.numbers(values, [1, values.length]);
  }

  integers(values: ArrayLike<number>, shape: readonly number[] = [values.length]): Value {
    return this.#constant(BigInt64Array.from(Array.from(values), BigInt), shape);
  }

  texts(values: readonly string[]): Value {
    return this.#constant(values, [values.length]);
  }

  /** Gives each row's entries a new shape. */
  reshape(value: Value, rowShape: readonly number[]): Value {
    // To ONNX, a size of 0 means the size that the axis had.
    return this.apply('Reshape', [value, this.integers([0, ...rowShape])]);
  }

  /** Puts matrices that have the same rows side by side. */
  join(values: readonly Value[]): Value {
    return values.length === 1 ? values[0] : this.apply('Concat', values, { axis: 1 });
  }

  /** Multiplies each column of a matrix by its own factor. */
  scale(value: Value, factors: ArrayLike<number>): Value {
    // onnxruntime would fold a lone factor into the product beside it, and round it to float32.
    return this.apply(factors.length === 1 ? 'MatMul' : 'Mul', [value, this.row(factors)]);
  }

  /** Sums each row of a matrix, which gives one column. */
  sum(value: Value): Value {
    return this.apply('ReduceSum', [value, this.integers([1])]);
  }

  #constant(values: Constant['values'], shape: readonly number[]): Value {
    const name = this.#unused(`constant_${this.constants.length}`);
    this.constants.push({ name, shape, values });
    return name;
  }

  #unused(wanted: string): string {
    let name = wanted;
    while (this.#taken.has(name)) name += '_';
    this.#taken.add(name);
    return name;
  }
}
