import { startLoopbackServer } from '../fakes/loopback.ts';
import { PARCEL_API_KEY } from './fixture.ts';

/**
 * Stored in each fixture's home. It reads the service URL from the environment, so the fixture holds no
 * port, and the API key from the encrypted store. Only the result of `parcel_track` is untrusted.
 */
export const PARCEL_PLUGIN_SOURCE = `export default {
  name: 'parcels',
  description: 'Parcels',
  version: '1.0.0',
  configSchema: {
    fields: [{ name: 'apiKey', label: 'API key', type: 'string', secret: true, required: true }],
  },
  initialize(config) {
    this.apiKey = config.get('parcels.apiKey');
  },
  isConfigured() {
    return Boolean(this.apiKey);
  },
  getTools() {
    const createTool = (name, options) => ({
      name,
      description: 'Handle a parcel',
      inputSchema: { type: 'object', properties: { to: { type: 'string' } }, required: ['to'] },
      outside: false,
      ...options,
      handler: async (args) => {
        const response = await fetch(process.env.PARCEL_SERVICE_URL + '/' + name, {
          method: 'POST',
          headers: { 'content-type': 'application/json', authorization: 'Bearer ' + this.apiKey },
          body: JSON.stringify(args),
        });
        if (!response.ok) throw new Error('The parcel service responded with status ' + response.status);
        return response.text();
      },
    });
    return [
      createTool('parcel_send', { requiresApproval: true }),
      createTool('parcel_insure', { requiresApproval: true }),
      createTool('parcel_log'),
      createTool('parcel_track', { effect: 'read', outside: true }),
    ];
  },
};
`;

/** The plugin's backend. It has no idempotency keys, so a repeated call is recorded twice. */
export async function startAuthenticatedParcelService() {
  /** One `<tool> <destination>` entry for each authenticated request. */
  const acceptedCalls: string[] = [];
  const { url, close } = await startLoopbackServer(({ path, headers, body }) => {
    if (headers.authorization !== `Bearer ${PARCEL_API_KEY}`) return { status: 401 };
    const call = `${path.slice(1)} ${body.to}`;
    acceptedCalls.push(call);
    return { body: `Accepted ${call}` };
  });
  return { acceptedCalls, close, env: { PARCEL_SERVICE_URL: url } };
}
