import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';

/** Cores that this process may keep busy. Node 20 does not count a container's quota itself. */
export function usableCores(cgroup = '/sys/fs/cgroup'): number {
  const read = (file: string): string =>
    existsSync(`${cgroup}/${file}`) ? readFileSync(`${cgroup}/${file}`, 'utf8') : '';
  const limit = read('cpu.max') || `${read('cpu/cpu.cfs_quota_us')} ${read('cpu/cpu.cfs_period_us')}`;
  const [quota, period] = limit.trim().split(/\s+/).map(Number);
  const allowed = quota > 0 && period > 0 ? Math.max(1, Math.floor(quota / period)) : Infinity;
  return Math.min(availableParallelism(), allowed);
}
