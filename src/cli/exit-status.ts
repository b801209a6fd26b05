export const EXIT = { finished: 0, failed: 1, badInput: 2, interrupted: 130 } as const;
