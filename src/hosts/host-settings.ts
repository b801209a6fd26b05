export interface HostSettings {
  readonly name: string;
  readonly index: number;
  readonly of: number;
  readonly version: string;
  /** A host or the server may be silent for `timeout` seconds, and a host may be `wait` seconds late to join. */
  readonly timeout: number;
  readonly wait: number;
  /** Whether the run goes on when hosts are lost, and takes them back. */
  readonly continues?: boolean;
  /** A masked run takes no host back. */
  readonly isMasked?: boolean;
  /** Whether this host has a snapshot, so that the run can go on without those that do not come. */
  readonly hasBegun?: boolean;
}
