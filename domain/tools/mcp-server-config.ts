import { z } from 'zod';

const scalarStringSchema = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const stringRecordSchema = z.record(z.string(), scalarStringSchema);

/** An external MCP server, in the `mcpServers` file format. */
export const mcpServerConfigSchema = z.object({
  command: z.string().min(1).optional(),
  args: z.array(scalarStringSchema).optional(),
  cwd: z.string().optional(),
  env: stringRecordSchema.optional(),
  url: z.url({ protocol: /^https?$/ }).optional(),
  /** `sse` selects the legacy HTTP transport. */
  type: z.string().optional(),
  headers: stringRecordSchema.optional(),
  /** Whether tools that the server annotates as read-only run without approval. */
  trust_read_only: z.boolean().optional(),
});

export type McpServerConfig = z.infer<typeof mcpServerConfigSchema>;

export const MCP_SERVER_NAME_PATTERN = /^[a-zA-Z][\w-]{0,31}$/;

/** Returns the server's path in config.json, which is also the name of its secret. */
export function getMcpServerSettingPath(name: string): string {
  return `mcp.servers.${name}`;
}

/** Splits a server config into the part for config.json and the part that is stored encrypted. */
export function splitMcpServerSecrets({ env, headers, args, url, ...publicConfig }: McpServerConfig): {
  readonly publicConfig: McpServerConfig;
  readonly secretConfig: McpServerConfig;
} {
  const hasSecretArgs = args?.some((arg) => /:\/\/[^/\s]*@|key|token|secret|passw|auth/i.test(arg));
  return {
    // A URL's path or query may contain a credential, so only the origin is public.
    publicConfig: {
      ...publicConfig,
      args: hasSecretArgs ? undefined : args,
      url: url && new URL(url).origin,
    },
    secretConfig: { env, headers, url, args: hasSecretArgs ? args : undefined },
  };
}

/** Inverse of `splitMcpServerSecrets`. Values edited in config.json take precedence. */
export function mergeMcpServerSecrets(
  publicConfig: McpServerConfig,
  secretConfig: McpServerConfig,
): McpServerConfig {
  const isUrlUnchanged = secretConfig.url && new URL(secretConfig.url).origin === publicConfig.url;
  return {
    ...secretConfig,
    ...publicConfig,
    url: isUrlUnchanged ? secretConfig.url : publicConfig.url,
    env: { ...secretConfig.env, ...publicConfig.env },
    headers: { ...secretConfig.headers, ...publicConfig.headers },
  };
}

const SECRET_NAME_PATTERN = /key|token|secret|passw|auth|credential|cookie/i;
/** Flags, short words, numbers and paths: redacting these would corrupt results and protect nothing. */
const NON_SECRET_VALUE_PATTERN = /^([a-z]{0,12}|\d{1,6}|([a-z]:\\|[/~])[^=+]*)$/i;

/** Returns a function that redacts the server's credentials from its output. */
export function createMcpSecretRedactor({ env, headers, url }: McpServerConfig): (text: string) => string {
  const query = url ? [...new URL(url).searchParams] : [];
  const secretValues = [...Object.entries({ ...env, ...headers }), ...query]
    .filter(([name, value]) => SECRET_NAME_PATTERN.test(name) || !NON_SECRET_VALUE_PATTERN.test(value))
    .map(([, value]) => value.replace(/^(Bearer|Basic|Token) /i, ''))
    .filter((value) => value.length >= 6)
    .flatMap((value) => [value, encodeURIComponent(value), JSON.stringify(value).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  return (text) => secretValues.reduce((redacted, value) => redacted.replaceAll(value, '[secret]'), text);
}
