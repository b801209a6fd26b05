let cell: Int32Array = new Int32Array(1);

/** Makes this thread's signs of life visible to another, in a shared cell. */
export function showHeartbeatIn(shared: Int32Array): void {
  cell = shared;
}

/** Long work calls this often, so that the watchdog can tell a slow worker from a stuck one. */
export function beat(): void {
  cell[0]++;
}
