// The WebAssembly back end. `../backend.ts` says what each kernel does.
export { activate } from './activations';
export { compress } from './compress';
export { multiply } from './multiply';
export { mix, round, transform } from './round';
export { combine, substitute } from './vectors';
