import { z } from 'zod';
import { collectPages, pageRangeFields } from '../../domain/tools/pagination.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool, type PluginContext } from '../../domain/tools/tool.ts';
import { formatAcceptedValues, formatCharacteristicValue } from './characteristics.ts';
import { homekitControlTools } from './control.ts';
import { createHomebridgeClient, type HomebridgeService } from './homebridge.ts';

const NO_ROOM = 'No room';

function summarizeService({
  uniqueId,
  serviceName,
  type,
  serviceCharacteristics,
}: HomebridgeService): object {
  const readable = serviceCharacteristics.filter(({ format }) => format !== 'tlv8' && format !== 'data');
  const values = Object.fromEntries(
    readable.map((characteristic) => [
      characteristic.type,
      formatCharacteristicValue(characteristic, characteristic.value),
    ]),
  );
  return { uniqueId, name: serviceName, type, values };
}

function matchesFilter(text: string, filter = ''): boolean {
  const normalizeText = (value: string): string => value.toLowerCase().replace(/\s/g, '');
  return normalizeText(text).includes(normalizeText(filter));
}

async function checkHomebridge(context: PluginContext): Promise<string> {
  const { length } = await (await createHomebridgeClient(context)).listAccessories();
  const hint =
    length > 0
      ? ''
      : ' If there should be some, check that it runs in insecure mode and has finished starting.';
  return `Homebridge at ${await context.getSetting('url')} is up. Accessories: ${length}.${hint}`;
}

const statusTool = defineTool({
  name: 'homekit_status',
  description: 'Check that Homebridge is up, and count its accessories.',
  input: z.object({}),
  effect: 'read',
  run: (_, context) => checkHomebridge(context),
});

const listAccessoriesTool = defineTool({
  name: 'homekit_accessories',
  description: 'List smart-home accessories with their state. type is such as light, lock or thermostat.',
  input: z.object({
    type: z.string().optional(),
    room: z.string().optional(),
    ...pageRangeFields,
    limit: pageRangeFields.limit.default(50),
  }),
  effect: 'read',
  async run({ type, room, ...range }, context) {
    const accessories = await (await createHomebridgeClient(context)).listAccessories();
    const matches = accessories.filter(
      (accessory) => matchesFilter(accessory.type, type) && matchesFilter(accessory.room ?? NO_ROOM, room),
    );
    if (matches.length === 0) {
      const descriptions = new Set(
        accessories.map((accessory) => `${accessory.type} in ${accessory.room ?? NO_ROOM}`),
      );
      return `None match. Homebridge has: ${[...descriptions].join(', ') || 'no accessories'}.`;
    }
    const items = matches.map((accessory) => ({ ...summarizeService(accessory), room: accessory.room }));
    return collectPages(range, async () => ({ items, nextCursor: null }));
  },
});

const getAccessoryTool = defineTool({
  name: 'homekit_get_accessory',
  description: "Read an accessory's present state, and what can be set.",
  input: z.object({ uniqueId: z.string().min(1) }),
  effect: 'read',
  async run({ uniqueId }, context) {
    const service = await (await createHomebridgeClient(context)).readAccessory(uniqueId);
    const settable = service.serviceCharacteristics.filter(({ canWrite }) => canWrite);
    return {
      ...summarizeService(service),
      settable: Object.fromEntries(
        settable.map((characteristic) => [characteristic.type, formatAcceptedValues(characteristic)]),
      ),
    };
  },
});

const listRoomsTool = defineTool({
  name: 'homekit_rooms',
  description: "List the rooms of the Homebridge UI (not Apple Home's) with their accessories.",
  input: z.object({}),
  effect: 'read',
  async run(_, context) {
    const accessories = await (await createHomebridgeClient(context)).listAccessories();
    return [...new Set(accessories.map(({ room }) => room))].map((room) => ({
      room: room ?? NO_ROOM,
      accessories: accessories
        .filter((accessory) => accessory.room === room)
        .map(({ serviceName }) => serviceName),
    }));
  },
});

export const homekitPlugin: Plugin = {
  name: 'homekit',
  description: 'Smart-home lights, switches, thermostats and locks, through Homebridge',
  hints:
    `homekit, homebridge, smart home, lights, lamp, turn on, turn off, dim, brightness, too dark, thermostat,
    heating, air conditioning, cold in here, fan, plug, blinds, lock, unlock, front door, garage, alarm system,
    living room, bedroom, kitchen, luces, luz, enciende, apaga, calefacción, lumière, allume, éteins, chauffage,
    licht, lampe, heizung, haustür, acenda, lâmpada, свет, включи, выключи, замок, 开灯, 关灯, 空调, 门锁, 電気,
    照明, エアコン`.split(/,\s+/),
  access: 'granted',
  enabledByDefault: false,
  settings: {
    url: { label: 'Address of the Homebridge UI, such as http://homebridge.local:8581', required: true },
    username: { label: 'Homebridge user name', required: true },
    password: { label: 'Homebridge password', secret: true, required: true },
  },
  tools: [...homekitControlTools, listAccessoriesTool, getAccessoryTool, listRoomsTool, statusTool],
  checkCredentials: checkHomebridge,
};
