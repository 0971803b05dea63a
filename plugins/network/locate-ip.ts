import { z } from 'zod';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import { buildUrl } from '../../domain/http/http-client.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';

const optionalTextSchema = z.string().nullish();
const locationSchema = z.object({ ip: z.string(), city: optionalTextSchema, region: optionalTextSchema });

// Both services report errors in the body of a 200 response.
const ipwhoSchema = z.union([
  z.object({ success: z.literal(false), message: z.string() }).transform(({ message }) => message),
  locationSchema
    .extend({
      country: optionalTextSchema,
      timezone: z.object({ id: optionalTextSchema }).nullish(),
      connection: z.object({ asn: z.number().nullish(), org: optionalTextSchema }).nullish(),
    })
    .transform(({ timezone, connection, ...rest }) => ({
      ...rest,
      timezone: timezone?.id,
      org: connection?.org,
      asn: connection?.asn ? `AS${connection.asn}` : undefined,
      source: 'ipwho.is',
    })),
]);

const ipapiSchema = z.union([
  z.object({ error: z.literal(true), reason: z.string() }).transform(({ reason }) => reason),
  locationSchema
    .extend({
      country_name: optionalTextSchema,
      timezone: optionalTextSchema,
      org: optionalTextSchema,
      asn: optionalTextSchema,
    })
    .transform(({ country_name, ...rest }) => ({ ...rest, country: country_name, source: 'ipapi.co' })),
]);

/** Queries ipwho.is, with ipapi.co as the fallback. Without `ip`, locates this machine's public address. */
export async function locateIp(ip: string | undefined, context: PluginContext): Promise<object> {
  const path = ip ? `/${ip}` : '';
  const primaryResult = await context.http
    .json(buildUrl`${await context.getSetting('ipUrl')}` + path, ipwhoSchema)
    .catch((error: unknown) => toConductorError(error).message);
  if (typeof primaryResult !== 'string') return primaryResult;
  const fallbackResult = await context.http.json(
    `${buildUrl`${await context.getSetting('ipFallbackUrl')}`}${path}/json/`,
    ipapiSchema,
  );
  if (typeof fallbackResult !== 'string') return fallbackResult;
  throw new ConductorError(
    'failed',
    `Neither service could place the address: ${primaryResult}; ${fallbackResult}.`,
  );
}
