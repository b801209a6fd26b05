let cell: Int32Array = new Int32Array(1);

/** Makes this thread's signs of life visible to another, in a shared cell. */
export function showHeartbeatIn(shared: Int32Array): void {
  cell = shared;
}

/** Called all through long work, so that slow can be told from stuck. */
export function beat(): void {
  cell[0]++;
}
