import { startFakeSlack } from '../fakes/slack.ts';
import { startFakeTelegram } from '../fakes/telegram.ts';
import { type FaultInjector, startFaultProxy } from './fault-proxy.ts';
import { startJobModel } from './job-model.ts';
import type { JournalEvent } from './journal.ts';
import { createPluginSource, startFakeWriteService } from './write-service.ts';

export type FakeServices = Awaited<ReturnType<typeof startFakeServices>>;

const TELEGRAM_REQUEST_KINDS: Record<string, string> = {
  sendMessage: 'telegram send',
  editMessageText: 'telegram edit',
};
const SLACK_REQUEST_KINDS: Record<string, string> = {
  'chat.postMessage': 'slack send',
  'chat.update': 'slack edit',
  'conversations.replies': 'slack lookup',
};
const getLastSegment = (path: string) => path.split('/').at(-1)!;

/** Starts the fakes of all external services, each behind a fault proxy. */
export async function startFakeServices(faultInjector: FaultInjector) {
  const events: JournalEvent[] = [];
  const [model, telegram, slack, writeService] = await Promise.all([
    startJobModel(events),
    startFakeTelegram(),
    startFakeSlack(),
    startFakeWriteService(events),
  ]);
  const { origin, pathname } = new URL(model.url);
  const proxies = await Promise.all([
    startFaultProxy(origin, faultInjector, (_, responseBody) => {
      if (responseBody === undefined) return 'model request';
      return responseBody.includes('"Report "') ? 'model reply' : 'model tool call';
    }),
    startFaultProxy(telegram.url, faultInjector, ({ path, body }, responseBody) => {
      if (getLastSegment(path) !== 'getUpdates') return TELEGRAM_REQUEST_KINDS[getLastSegment(path)];
      if (responseBody?.includes('update_id')) return 'telegram updates';
      // A poll with an offset acknowledges updates. A long poll has no step boundary after `arrived`.
      return body.offset && (responseBody === undefined || !body.timeout)
        ? 'telegram acknowledgement'
        : undefined;
    }),
    startFaultProxy(slack.url, faultInjector, ({ path }) => SLACK_REQUEST_KINDS[getLastSegment(path)]),
    startFaultProxy(writeService.url, faultInjector, ({ path }) => `depot ${getLastSegment(path)}`),
  ]);

  return {
    events,
    model,
    telegram,
    slack,
    pluginSource: createPluginSource(proxies[3].url),
    env: {
      ...model.env,
      ...telegram.env,
      ...slack.env,
      CONDUCTOR_BASE_URL: proxies[0].url + pathname,
      TELEGRAM_API_ROOT: proxies[1].url,
      SLACK_API_URL: `${proxies[2].url}/api/`,
    },
    close() {
      for (const server of [...proxies, model, telegram, slack, writeService]) server.close();
    },
  };
}
