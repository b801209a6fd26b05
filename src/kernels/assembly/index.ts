// The WebAssembly back end. `../backend.ts` says what each kernel does.
export { activate } from './activations';
export { estimate, learn, mixSingly, runAlone, setCaps, setMixing, setRows, setRule } from './agents';
export { compress, patches } from './compress';
export { addDenseRows, addSparseGram, addSparseRows, denseOutputs, sparseOutputs } from './design';
export { addJagged } from './jagged';
export { lossTerms } from './losses';
export { addSignMistakes, addSquaredErrors, farthest } from './measures';
export { multiply } from './multiply';
export { packSymmetric } from './operators';
export { mix, pool, round, transform } from './round';
export { clear, combine, substitute } from './vectors';
export { owedScale, owedShrinkage, setOwed, setPenalty, setWeights, weightOf } from './weights';
