import type { Coordinator, NetworkReading, NetworkReport } from '../../cluster/coordinator.js';
import { type Hosting, ownNodes } from '../../cluster/hosting.js';
import { type Job, totalTraffic } from '../../cluster/job.js';
import type { Hosts } from '../../hosts/hosts.js';
import { Betas } from '../betas.js';
import type { Driver } from '../rounds.js';

/** Makes one host's coordinator answer for the whole network, so that all the hosts decide alike. */
export class HostDriver implements Driver {
  readonly #coordinator: Coordinator;
  readonly #hosts: Hosts;

  constructor(coordinator: Coordinator, hosts: Hosts) {
    this.#coordinator = coordinator;
    this.#hosts = hosts;
  }

  get job(): Job {
    return this.#coordinator.job;
  }

  get round(): number {
    return this.#coordinator.round;
  }

  advance(lastRound: number): Promise<void> {
    return this.#coordinator.advance(lastRound);
  }

  async check(lastRound: number): Promise<NetworkReading> {
    const own = await this.#coordinator.check(lastRound);
    const all = await this.#hosts.gather(own);
    const largest = (key: 'spread' | 'distance'): number =>
      Math.max(...all.map((reading) => reading[key] ?? 0));
    return {
      ...all[0],
      spread: largest('spread'),
      distance: own.distance === undefined ? undefined : largest('distance'),
      bytes: all.reduce((sum, { bytes }) => sum + bytes, 0),
      seconds: own.seconds,
    };
  }

  /** Host 0's, as other kernels may round it differently. */
  async newtonStep(): Promise<number> {
    return (await this.#hosts.gather(await this.#coordinator.newtonStep()))[0];
  }

  /** With every node's β, and all the traffic. */
  async report(): Promise<NetworkReport> {
    const own = await this.#coordinator.report();
    const hosting = this.job.placement.hosting as Hosting;
    const betas = new Betas(own.betas, this.job.problem.graph.nodes);
    const all = await this.#hosts.gather({ betas: betas.gather(ownNodes(hosting)), traffic: own.traffic });
    for (const [index, host] of all.entries()) betas.scatter(ownNodes({ ...hosting, index }), host.betas);
    return { ...own, traffic: totalTraffic(all) };
  }
}
