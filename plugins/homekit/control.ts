import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { defineTool, type Tool, type ToolContext, type ToolEffect } from '../../domain/tools/tool.ts';
import { runPreWriteStep } from '../shared/run-pre-write-step.ts';
import {
  formatCharacteristicValue,
  getWritableCharacteristic,
  hasCharacteristicValue,
  toCharacteristicValue,
} from './characteristics.ts';
import {
  type Accessory,
  type Characteristic,
  type CharacteristicValue,
  createHomebridgeClient,
  type HomebridgeService,
} from './homebridge.ts';

/** An absolute value for one characteristic. Both tools resolve their arguments to this. */
interface CharacteristicChange {
  readonly uniqueId: string;
  readonly name: string;
  readonly kind: string;
  readonly risk: ToolEffect;
  readonly characteristicType: string;
  readonly value: CharacteristicValue;
  readonly meaning: string;
}

function buildChange(
  service: HomebridgeService,
  accessories: readonly HomebridgeService[],
  target: Characteristic,
  requestedValue: CharacteristicValue,
): CharacteristicChange {
  const value = toCharacteristicValue(target, requestedValue);
  return {
    uniqueId: service.uniqueId,
    name: service.serviceName,
    kind: service.type,
    risk: getServiceEffect(service, accessories),
    characteristicType: target.type,
    value,
    meaning: formatCharacteristicValue(target, value),
  };
}

function splitWords(text: string): string[] {
  return (
    text
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

/** Prefers an exact name; otherwise every word must occur in the room or the name. Throws if ambiguous. */
function resolveAccessory(name: string, accessories: readonly Accessory[]): Accessory {
  const queryWords = splitWords(name);
  const exactMatches = accessories.filter(
    (accessory) =>
      accessory.uniqueId === name || splitWords(accessory.serviceName).join() === queryWords.join(),
  );
  const partialMatches = accessories.filter((accessory) => {
    const accessoryWords = splitWords(`${accessory.room ?? ''} ${accessory.serviceName}`);
    return queryWords.length > 0 && queryWords.every((word) => accessoryWords.includes(word));
  });
  const matches = exactMatches.length > 0 ? exactMatches : partialMatches;
  // A device's battery and sensors often share its name.
  const writableMatches = matches.filter((accessory) =>
    accessory.serviceCharacteristics.some(({ canWrite }) => canWrite),
  );
  const [match, secondMatch] = writableMatches.length > 0 ? writableMatches : matches;
  if (!match)
    throw new ConductorError('not-found', `No accessory is called "${name}".`, {
      hint: 'homekit_accessories lists them.',
    });
  if (!secondMatch) return match;
  throw new ConductorError('invalid', `"${name}" could mean several accessories.`, {
    hint: `Give the id of one: ${matches.map((accessory) => `${accessory.serviceName} in ${accessory.room ?? 'no room'} (${accessory.uniqueId})`).join(', ')}.`,
  });
}

function formatIfApplied(change: CharacteristicChange, service: HomebridgeService): string | undefined {
  const characteristic = getWritableCharacteristic(service, change.characteristicType);
  return hasCharacteristicValue(characteristic, change.value)
    ? `${change.name}: ${characteristic.type} is now ${formatCharacteristicValue(characteristic, characteristic.value)}.`
    : undefined;
}

/** Not `repeatable`: a retry would pulse a gate relay twice. `findExistingResult` reads the device state instead. */
const changeHandlers = {
  effect: 'secure',
  getEffect: ({ risk }: CharacteristicChange): ToolEffect => risk,
  describe: ({ name, kind, characteristicType, meaning }: CharacteristicChange): string =>
    `Set ${name} (${kind}) to ${meaning} (${characteristicType})`,
  async run(change: CharacteristicChange, context: ToolContext): Promise<string> {
    const homebridge = await runPreWriteStep(createHomebridgeClient(context));
    const updatedService = await homebridge.writeCharacteristic(
      change.uniqueId,
      change.characteristicType,
      change.value,
    );
    const characteristic = getWritableCharacteristic(updatedService, change.characteristicType);
    return (
      formatIfApplied(change, updatedService) ??
      `Sent ${change.meaning} to ${change.name}, but it reports ${formatCharacteristicValue(characteristic, characteristic.value)}.`
    );
  },
  async findExistingResult(change: CharacteristicChange, context: ToolContext): Promise<string | undefined> {
    return formatIfApplied(
      change,
      await (await createHomebridgeClient(context)).readAccessory(change.uniqueId),
    );
  },
} as const;

const setTool = defineTool({
  name: 'homekit_set',
  description:
    'Set a characteristic, such as Brightness 40, TargetTemperature 21 (°C) or LockTargetState "locked".',
  input: z.object({
    uniqueId: z.string().min(1),
    characteristicType: z.string().min(1),
    value: z.union([z.string(), z.number(), z.boolean()]),
  }),
  async prepare({ uniqueId, characteristicType, value }, context) {
    const accessories = await (await createHomebridgeClient(context)).listAccessories();
    const accessory = resolveAccessory(uniqueId, accessories);
    return buildChange(
      accessory,
      accessories,
      getWritableCharacteristic(accessory, characteristicType),
      value,
    );
  },
  ...changeHandlers,
});

const toggleTool = defineTool({
  name: 'homekit_toggle',
  description: 'Turn a light, switch or fan on or off by name. Without on, it flips.',
  input: z.object({ name: z.string().min(1), on: z.boolean().optional() }),
  async prepare({ name, on }, context) {
    const homebridge = await createHomebridgeClient(context);
    const accessories = await homebridge.listAccessories();
    const current = await homebridge.readAccessory(resolveAccessory(name, accessories).uniqueId);
    const power = getWritableCharacteristic(current, 'On', 'Active');
    return buildChange(current, accessories, power, on ?? !power.value);
  },
  ...changeHandlers,
});

export const homekitControlTools: readonly Tool[] = [toggleTool, setTool];

const SECURITY_SERVICE_TYPES = new Set([
  'LockMechanism',
  'LockManagement',
  'GarageDoorOpener',
  'Door',
  'Window',
  'SecuritySystem',
  'Siren',
  'AccessControl',
  'CameraOperatingMode',
]);
const LOW_RISK_SERVICE_TYPES = new Set([
  'Lightbulb',
  'Fan',
  'Fanv2',
  'Speaker',
  'SmartSpeaker',
  'Television',
]);

/** Gates and alarms are often wired to a relay, which HomeKit exposes as a plain switch. */
const SECURITY_NAME_PATTERN =
  /(?<!\p{L})(doors?|gates?|(un)?lock|(dis)?arm|porte|porta|tor)(?!\p{L})|garage|garaj|alarm|siren|security|buzzer|puerta|portón|portão|portail|cerradura|serrure|fechadura|tür|schloss|двер|ворот|замок|гараж|сигнализ|门|門|锁|警报|ドア|錠|鍵|ガレージ|警報/iu;

/** Classifies a write to `service` by its type, its name and the other services of its device. */
function getServiceEffect(service: HomebridgeService, services: readonly HomebridgeService[]): ToolEffect {
  if (SECURITY_SERVICE_TYPES.has(service.type)) return 'secure';
  if (LOW_RISK_SERVICE_TYPES.has(service.type)) return 'add';
  const siblings = services.filter(
    ({ aid, instance }) => aid === service.aid && instance.username === service.instance.username,
  );
  const spacedName = service.serviceName.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2');
  return SECURITY_NAME_PATTERN.test(spacedName) ||
    siblings.some(({ type }) => SECURITY_SERVICE_TYPES.has(type))
    ? 'secure'
    : 'change';
}
