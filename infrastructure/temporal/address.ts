import type { NativeConnectionOptions } from '@temporalio/worker';
import type { Config } from '../../domain/ports.ts';

export interface TemporalAddress {
  readonly namespace: string;
  readonly connection: Pick<NativeConnectionOptions, 'address' | 'tls' | 'apiKey' | 'metadata'>;
}

export function getEmbeddedAddress(port: number): TemporalAddress {
  return { namespace: 'default', connection: { address: `127.0.0.1:${port}` } };
}

/**
 * Returns the cluster configured by `TEMPORAL_ADDRESS` or `TEMPORAL_PROFILE`, or `undefined` if neither is
 * set.
 */
export async function loadExternalAddress(env: Config['env']): Promise<TemporalAddress | undefined> {
  if (!env.TEMPORAL_ADDRESS && !env.TEMPORAL_PROFILE) return undefined;
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  const { connectionOptions, namespace } = loadClientConnectConfig({
    overrideEnvVars: env as Record<string, string>,
  });
  return { namespace: namespace ?? 'default', connection: connectionOptions };
}
