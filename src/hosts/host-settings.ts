export interface HostSettings {
  readonly name: string;
  readonly index: number;
  readonly of: number;
  readonly version: string;
  /** Seconds for which a host or the server may be silent, and for which hosts may be late to join. */
  readonly timeout: number;
  readonly wait: number;
}
