import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { type Answer, decode, encode, RECURSION_AVAILABLE } from 'dns-packet';

const RCODE_NXDOMAIN = 3;

/** Starts a DNS server on loopback that resolves only the records in `zone`. */
export async function startFakeDns(zone: Answer[]) {
  const socket = createSocket('udp4', (packet, sender) => {
    const { id, questions = [] } = decode(packet);
    const matchingRecords = zone.filter(({ name }) => name === questions[0]?.name.toLowerCase());
    const answers = matchingRecords.filter(({ type }) => type === questions[0]?.type);
    const flags = RECURSION_AVAILABLE | (matchingRecords.length > 0 ? 0 : RCODE_NXDOMAIN);
    socket.send(encode({ type: 'response', id, flags, questions, answers }), sender.port, sender.address);
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return { address: `127.0.0.1:${socket.address().port}`, close: () => void socket.close() };
}
