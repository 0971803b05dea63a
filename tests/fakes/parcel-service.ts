import { startLoopbackServer } from './loopback.ts';

/**
 * Starts a service that has no idempotency key and no lookup endpoint, and returns the source of a plugin
 * that writes to it. `parcel_send` requires approval; `parcel_log` does not.
 */
export async function startFakeParcelService() {
  const state = { accepted: [] as { tool: string; to: string }[], isResponding: true };
  const { url, close } = await startLoopbackServer(({ path, body }) => {
    state.accepted.push({ tool: path.slice(1), ...body });
    return state.isResponding ? { body: `Accepted for ${body.to}` } : 'handled';
  });
  const pluginSource = `
    const tool = (name, requiresApproval) => ({
      name,
      requiresApproval,
      description: 'Handle a parcel',
      inputSchema: { type: 'object', properties: { to: { type: 'string' } }, required: ['to'] },
      async handler(args) {
        const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(args) };
        return (await fetch('${url}/' + name, init)).text();
      },
    });
    export default {
      name: 'parcels',
      description: 'Parcels',
      version: '1.0.0',
      initialize() {},
      isConfigured: () => true,
      getTools: () => [tool('parcel_send', true), tool('parcel_log', false)],
    };`;
  return Object.assign(state, { close, plugins: { 'parcels.mjs': pluginSource } });
}
