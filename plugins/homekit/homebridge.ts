import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { buildUrl, type HttpRequestOptions } from '../../domain/http/http-client.ts';
import type { PluginContext } from '../../domain/tools/tool.ts';

const characteristicSchema = z.object({
  type: z.string(),
  format: z.string(),
  value: z.unknown().optional(),
  canWrite: z.boolean(),
  unit: z.string().optional(),
  minValue: z.number().optional(),
  maxValue: z.number().optional(),
  minStep: z.number().optional(),
  validValues: z.array(z.number()).optional(),
});

/** One service of a device, which the Homebridge API calls an accessory. */
const serviceSchema = z.object({
  uniqueId: z.string(),
  aid: z.number(),
  instance: z.object({ username: z.string() }),
  type: z.string().default('Unknown'),
  serviceName: z.string().default(''),
  serviceCharacteristics: z.array(characteristicSchema),
});

const layoutSchema = z.array(
  z.object({ name: z.string(), services: z.array(z.object({ uniqueId: z.string() })) }),
);
const sessionSchema = z.object({ access_token: z.string() });

export type Characteristic = z.infer<typeof characteristicSchema>;
export type HomebridgeService = z.infer<typeof serviceSchema>;
export type Accessory = HomebridgeService & { readonly room: string | undefined };
export type CharacteristicValue = boolean | number | string;

export interface HomebridgeClient {
  /** Lists all accessories with the values cached by Homebridge. */
  listAccessories(): Promise<Accessory[]>;
  /** Returns one accessory with values read from the device. */
  readAccessory(uniqueId: string): Promise<HomebridgeService>;
  writeCharacteristic(
    uniqueId: string,
    characteristicType: string,
    value: CharacteristicValue,
  ): Promise<HomebridgeService>;
}

async function parseSignInError({ status }: Response): Promise<ConductorError | undefined> {
  const hint =
    'Run `conductor plugins enable homekit` with a Homebridge user that has no two-factor sign-in.';
  return [401, 403, 412].includes(status)
    ? new ConductorError('configuration', 'Homebridge refused the sign-in.', { hint })
    : undefined;
}

/**
 * Homebridge returns 400 for every error, including a lost connection to a device that may have applied the
 * write.
 */
async function parseHomebridgeError(response: Response): Promise<ConductorError | undefined> {
  const body = z.object({ message: z.string() }).safeParse(await response.json().catch(() => undefined)).data;
  if (response.status !== 400 || !body) return undefined;
  const { message } = body;
  if (message.includes('insecure mode')) {
    return new ConductorError('configuration', message, {
      hint: 'Turn on Insecure Mode (-I) in the settings of Homebridge.',
    });
  }
  if (message.startsWith('Service with')) {
    return new ConductorError('not-found', message, { hint: 'homekit_accessories lists the ids.' });
  }
  return new ConductorError(
    message.startsWith('Invalid') ? 'invalid' : 'outcome-unknown',
    `Homebridge: ${message}`,
  );
}

export async function createHomebridgeClient(context: PluginContext): Promise<HomebridgeClient> {
  const address = await context.getSetting('url');
  const baseUrl = address.includes('://') ? address : `http://${address}`;
  const { access_token } = await context.http.json(buildUrl`${baseUrl}/api/auth/login`, sessionSchema, {
    json: { username: await context.getSetting('username'), password: await context.getSetting('password') },
    parseErrorResponse: parseSignInError,
  });
  const sendRequest = <T>(url: string, schema: z.ZodType<T>, options?: HttpRequestOptions): Promise<T> =>
    context.http.json(url, schema, {
      ...options,
      headers: { authorization: `Bearer ${access_token}` },
      parseErrorResponse: parseHomebridgeError,
    });

  return {
    async listAccessories() {
      const [services, rooms] = await Promise.all([
        sendRequest(buildUrl`${baseUrl}/api/accessories`, z.array(serviceSchema)),
        sendRequest(buildUrl`${baseUrl}/api/accessories/layout`, layoutSchema),
      ]);
      const roomsById = new Map(
        rooms.flatMap((room) => room.services.map(({ uniqueId }) => [uniqueId, room.name])),
      );
      return services
        .filter(({ type }) => type !== 'ProtocolInformation')
        .map((service) => ({ ...service, room: roomsById.get(service.uniqueId) }));
    },
    readAccessory: (uniqueId) => sendRequest(buildUrl`${baseUrl}/api/accessories/${uniqueId}`, serviceSchema),
    writeCharacteristic: (uniqueId, characteristicType, value) =>
      sendRequest(buildUrl`${baseUrl}/api/accessories/${uniqueId}`, serviceSchema, {
        method: 'PUT',
        json: { characteristicType, value },
      }),
  };
}
