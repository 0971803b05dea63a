import { expect, test, vi } from 'vitest';
import { Cli } from '../../../interfaces/cli/cli.ts';

const connectToHub = vi.hoisted(() => vi.fn());
vi.mock('../../../interfaces/cli/background-hub.ts', () => ({
  connectToHub,
  warnAboutIgnoredVariables: async () => {},
  ensureHub: async () => ({ pid: 1 }),
}));

test('a long-lived command that failed to connect to Temporal retries', async () => {
  connectToHub.mockRejectedValueOnce(new Error('Temporal does not answer')).mockResolvedValue('engine');
  const cli = new Cli({} as never, {});
  await expect(cli.getTemporalClient()).rejects.toThrow('does not answer');
  expect([await cli.getTemporalClient(), await cli.getTemporalClient()]).toEqual(['engine', 'engine']);
  expect(connectToHub).toHaveBeenCalledTimes(2);
});
