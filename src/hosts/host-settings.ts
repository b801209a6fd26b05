export interface HostSettings {
  readonly name: string;
  readonly index: number;
  readonly of: number;
  readonly version: string;
  /** A host or the server may be silent for `timeout` seconds, and a host may be `wait` seconds late to join. */
  readonly timeout: number;
  readonly wait: number;
}
