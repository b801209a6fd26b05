// One host of a bare JetStream exchange: each round it sends a batch to every other, and waits for theirs.
// It reads, checks and computes nothing, and has one thread.
import { jetstreamManager } from '@nats-io/jetstream';
import { connect, createInbox } from '@nats-io/transport-node';

const { url, stream, index, sizes, rounds, acknowledges } = JSON.parse(process.argv[2]);
const connection = await connect({ servers: url, noAsyncTraces: true });
const manager = await jetstreamManager(connection);
const client = manager.jetstream();
const others = [...sizes.keys()].filter((host) => host !== index);
const batches = sizes.map((size) => new Uint8Array(size));

const heard = sizes.map(() => 0);
let wake = () => {};
const { name } = await manager.consumers.add(stream, {
  filter_subject: `${stream}.${index}.*`,
  deliver_subject: createInbox(),
  ack_policy: acknowledges ? 'explicit' : 'none',
});
await (await client.consumers.getPushConsumer(stream, name)).consume({
  callback(message) {
    heard[Number(message.subject.split('.')[2])]++;
    wake();
    if (acknowledges) message.ack();
  },
});

let start;
for (let round = 0; round <= rounds; round++) {
  const stored = others.map((host) => client.publish(`${stream}.${host}.${index}`, batches[host]));
  while (others.some((host) => heard[host] <= round)) {
    await new Promise((resolve) => {
      wake = resolve;
    });
  }
  // The first round waits for the others to start.
  start ??= performance.now();
  if (round === rounds) await Promise.all(stored);
}
console.log(JSON.stringify({ seconds: (performance.now() - start) / 1e3 }));
await connection.close();
