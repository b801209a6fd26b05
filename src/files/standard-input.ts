/** The path that stands for standard input, on every system and whatever kind of pipe it is. */
export const STANDARD_INPUT = '/dev/stdin';
