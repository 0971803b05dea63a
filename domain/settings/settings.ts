import { z } from 'zod';
import { PLATFORM_NAMES, type PlatformName } from '../channels/registry.ts';
import { PROVIDER_NAMES } from '../models/model.ts';

const stringListSchema = z.array(z.string()).default([]);
const platformIdSchema = z.union([z.string(), z.int()]).transform(String);
const approvalOverridesSchema = z.record(z.string(), z.enum(['trust', 'allow', 'ask', 'refuse'])).default({});

function isValidTimezone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

const userSchema = z.looseObject({
  name: z.string().optional(),
  timezone: z.string().refine(isValidTimezone, 'expected a time zone such as "Europe/Paris"').optional(),
});

const modelSettingsSchema = z.looseObject({
  provider: z.enum(PROVIDER_NAMES).optional(),
  model: z.string().optional(),
  base_url: z.url().optional(),
  context_tokens: z.int().min(2048).optional(),
});

/** Tokens per day. Null means unlimited. */
const tokenLimitSchema = z.int().min(0).nullable();
/** US dollars per million tokens. */
const priceSchema = z.number().min(0);

const aiSchema = modelSettingsSchema.extend({
  routing: z.enum(['local', 'model']).default('local'),
  budget: z
    .looseObject({
      person_tokens: tokenLimitSchema.default(10_000_000),
      background_tokens: tokenLimitSchema.default(3_000_000),
    })
    .prefault({}),
  prices: z
    .array(
      z.object({
        model: z.string(),
        input: priceSchema,
        output: priceSchema,
        cache_read: priceSchema.optional(),
        cache_write: priceSchema.optional(),
      }),
    )
    .default([]),
  fallbacks: z.array(modelSettingsSchema.required({ provider: true })).default([]),
});

const securitySchema = z.looseObject({
  filesystem_access: z
    .looseObject({ enabled: z.boolean().default(false), allowed_paths: stringListSchema })
    .prefault({}),
  system_commands: z.boolean().default(false),
  /** Private hosts that tools may fetch from. */
  allowed_hosts: stringListSchema,
  approvals: z
    .object({ background: approvalOverridesSchema })
    .catchall(approvalOverridesSchema.unwrap().valueType)
    .prefault({}),
});

const chatPlatformSchema = z
  .looseObject({
    enabled: z.boolean().default(true),
    owner_id: platformIdSchema.optional(),
    api_url: z.url().optional(),
  })
  .prefault({});

/** The schema of config.json. Unknown keys are preserved. Plugin settings are under `plugins.<name>`. */
export const settingsSchema = z.looseObject({
  user: userSchema.prefault({}),
  ai: aiSchema.prefault({}),
  plugins: z.looseObject({ enabled: stringListSchema, disabled: stringListSchema }).prefault({}),
  security: securitySchema.prefault({}),
  ...(Object.fromEntries(PLATFORM_NAMES.map((name) => [name, chatPlatformSchema])) as Record<
    PlatformName,
    typeof chatPlatformSchema
  >),
  mcp: z
    .looseObject({
      /** Each entry is validated on load, so that an invalid one disables only that server. */
      servers: z.record(z.string(), z.unknown()).default({}),
      /** Seconds that an MCP call blocks before it returns a handle. Clients time out at 60 s. */
      wait_seconds: z.number().min(0).default(45),
    })
    .prefault({}),
  proactive: z
    .looseObject({
      enabled: z.boolean().default(false),
      interval_minutes: z
        .number()
        .min(1)
        .max(7 * 24 * 60)
        .default(30),
      quiet_hours: z
        .string()
        .regex(
          /^(off|([01]?\d|2[0-3]):[0-5]\d ?- ?([01]?\d|2[0-4]):[0-5]\d)$/,
          'expected "22:00-07:00" or "off"',
        )
        .default('22:00-07:00'),
    })
    .prefault({}),
  /** Listen address for /healthz and /metrics. Disabled if `port` is unset. */
  metrics: z
    .looseObject({
      port: z.coerce.number().int().min(1).max(65_535).optional(),
      host: z.string().default('127.0.0.1'),
    })
    .prefault({}),
  temporal: z.looseObject({ ui: z.boolean().default(false) }).prefault({}),
});

export type Settings = z.infer<typeof settingsSchema>;
export type ModelSettings = z.infer<typeof modelSettingsSchema>;
