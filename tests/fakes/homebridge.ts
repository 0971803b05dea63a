import { startLoopbackServer } from './loopback.ts';
import { routeRequest } from './routes.ts';

export async function startFakeHomebridge() {
  const createOnCharacteristic = () => ({ type: 'On', format: 'bool', value: 0, canWrite: true });
  const createRangeCharacteristic = (type: string, maxValue: number) => ({
    ...createOnCharacteristic(),
    type,
    format: 'int',
    minValue: 0,
    maxValue,
  });
  const services = [
    {
      uniqueId: 'lamp',
      type: 'Lightbulb',
      serviceName: 'Desk Lamp',
      serviceCharacteristics: [createOnCharacteristic(), createRangeCharacteristic('Brightness', 100)],
    },
    {
      uniqueId: 'lock',
      type: 'LockMechanism',
      serviceName: 'Front',
      serviceCharacteristics: [createRangeCharacteristic('LockTargetState', 1)],
    },
    {
      uniqueId: 'relay',
      type: 'Switch',
      serviceName: 'Side Gate',
      serviceCharacteristics: [createOnCharacteristic()],
    },
  ].map((service, aid) => ({ ...service, aid, instance: { username: 'bridge' } }));
  const findService = (id: string) => services.find(({ uniqueId }) => uniqueId === id)!;
  const writes: unknown[] = [];
  const routes: Parameters<typeof routeRequest>[0] = {
    'GET /api/accessories': () => ({ json: services }),
    'GET /api/accessories/layout': () => ({ json: [{ name: 'Study', services: [{ uniqueId: 'lamp' }] }] }),
    'GET /api/accessories/*': (_, id) => ({ json: findService(id) }),
    'PUT /api/accessories/*': ({ body }, id) => {
      writes.push(body);
      // The relay is a momentary switch: its value stays 0 after a write.
      if (id !== 'relay')
        findService(id).serviceCharacteristics.find(({ type }) => type === body.characteristicType)!.value =
          Number(body.value);
      return { json: findService(id) };
    },
  };
  const server = await startLoopbackServer((request) => {
    if (request.path === '/api/auth/login') {
      return request.body.password === 'bridge-password'
        ? { status: 201, json: { access_token: 'session' } }
        : { status: 403 };
    }
    return request.headers.authorization === 'Bearer session'
      ? (routeRequest(routes, request) ?? { status: 404 })
      : { status: 401 };
  });
  const env = {
    CONDUCTOR_HOMEKIT_URL: server.url,
    CONDUCTOR_HOMEKIT_USERNAME: 'ada',
    CONDUCTOR_HOMEKIT_PASSWORD: 'bridge-password',
  };
  return { ...server, env, writes };
}
