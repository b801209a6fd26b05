// The exchange of jetstream.js, unstored. A batch that the server dropped would never be sent again.
import { connect } from '@nats-io/transport-node';

const { url, index, sizes, rounds } = JSON.parse(process.argv[2]);
const connection = await connect({ servers: url, noAsyncTraces: true });
const others = [...sizes.keys()].filter((host) => host !== index);
const batches = sizes.map((size) => new Uint8Array(size));

const heard = sizes.map(() => 0);
let wake = () => {};
connection.subscribe(`unstored.${index}.*`, {
  callback(_, { subject }) {
    heard[Number(subject.split('.')[2])]++;
    wake();
  },
});
// Nothing may be sent to a host before it listens.
connection.subscribe(`listening.${index}`, { callback: (_, message) => message.respond() });
for (const host of others) while (!(await connection.request(`listening.${host}`).catch(() => false)));

let start;
for (let round = 0; round <= rounds; round++) {
  for (const host of others) connection.publish(`unstored.${host}.${index}`, batches[host]);
  while (others.some((host) => heard[host] <= round)) {
    await new Promise((resolve) => {
      wake = resolve;
    });
  }
  start ??= performance.now();
}
console.log(JSON.stringify({ seconds: (performance.now() - start) / 1e3 }));
await connection.drain();
