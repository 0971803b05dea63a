import { setTimeout as sleep } from 'node:timers/promises';
import { SocketModeReceiver } from '@slack/bolt';
import { z } from 'zod';
import type { ListenerOptions } from '../../domain/channels/channel.ts';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import type { AppContext } from '../../services/app-context.ts';
import { runWithReconnect } from '../run-with-reconnect.ts';
import { fetchMissedEvents, saveEventCheckpoint } from './missed-events.ts';
import { parseSlackPayload, type SlackWorkspace } from './parse-payload.ts';
import { classifySlackError, type SlackWebApi, silentLogger } from './web-api.ts';

const HEARTBEAT_INTERVAL_MS = 30_000;
const CONNECT_TIMEOUT_MS = 20_000;

const authTestSchema = z.object({ team_id: z.string(), user_id: z.string() });

interface Envelope {
  readonly body?: { readonly event?: { readonly channel?: unknown } };
  readonly ack: () => Promise<void>;
}

/** Uses Bolt's receiver directly, because Bolt's `App` acknowledges an event before any handler runs. */
export function runSocketListener(
  context: AppContext,
  api: SlackWebApi,
  options: ListenerOptions,
): Promise<void> {
  const userNames = new Map<string, string>();
  return runWithReconnect(options, async (onHeartbeat) => {
    const appToken = await context.secrets.get('slack.appToken');
    if (!appToken)
      throw new ConductorError('configuration', 'Slack has no app token.', {
        hint: 'Run `conductor slack setup`.',
      });
    const { team_id, user_id } = await api.call('auth.test', {}, authTestSchema, options.signal);
    const workspace = {
      api,
      db: context.db,
      teamId: team_id,
      botId: user_id,
      userNames: userNames,
      signal: options.signal,
    };
    await runConnection({ context, appToken, workspace, options, onHeartbeat });
  });
}

interface ConnectionParams {
  readonly context: AppContext;
  readonly appToken: string;
  readonly workspace: SlackWorkspace;
  readonly options: ListenerOptions;
  readonly onHeartbeat: () => void;
}

/** Resolves when the socket closes. Rejects if a message could not be stored, so that it is backfilled. */
async function runConnection({
  context,
  appToken,
  workspace,
  options,
  onHeartbeat,
}: ConnectionParams): Promise<void> {
  const controller = new AbortController();
  const signal = AbortSignal.any([controller.signal, options.signal]);
  const { client } = new SocketModeReceiver({
    appToken,
    logger: silentLogger,
    autoReconnectEnabled: false,
    installerOptions: { clientOptions: workspace.api.getClientOptions(signal) },
  });
  /** One queue per channel: its messages are handled in order, and channels do not block each other. */
  const queuesByChannel = new Map<unknown, Promise<void>>();
  let firstError: ConductorError | undefined;
  let needsBackfill = true;

  async function handlePayload(payload: unknown): Promise<void> {
    const message = await parseSlackPayload(payload, workspace);
    if (message) await options.onMessage(message);
  }

  async function backfillEvents(): Promise<void> {
    const events = await fetchMissedEvents(context, workspace.api, signal).catch(() => undefined);
    for (const event of events ?? []) await handlePayload(event);
    needsBackfill = !events;
  }

  const connected = Promise.race([
    client.start(),
    sleep(CONNECT_TIMEOUT_MS, undefined, { signal }).then(() =>
      Promise.reject(new Error(`Slack sent no hello message within ${CONNECT_TIMEOUT_MS} ms.`)),
    ),
  ]).catch((error: unknown) => Promise.reject(classifySlackError(error)));
  const initialBackfill = connected.then(backfillEvents);

  client.on('disconnected', () => controller.abort());
  client.on('slack_event', ({ body, ack }: Envelope) => {
    const channelId = body?.event?.channel;
    const handled = (queuesByChannel.get(channelId) ?? initialBackfill).then(async () => {
      await handlePayload(body);
      // If the socket is closed, the acknowledgement is lost and Slack redelivers the event.
      await ack().catch(() => {});
    });
    queuesByChannel.set(channelId, handled);
    handled.catch((error: unknown) => {
      firstError ??= toConductorError(error);
      controller.abort();
    });
  });

  try {
    await initialBackfill;
    // The client pings Slack and closes an unresponsive socket, so an open socket is healthy.
    while (!signal.aborted) {
      const now = Date.now();
      if (needsBackfill) await backfillEvents();
      await Promise.all(queuesByChannel.values());
      if (!needsBackfill) await saveEventCheckpoint(context, now);
      onHeartbeat();
      await sleep(HEARTBEAT_INTERVAL_MS, undefined, { signal }).catch(() => {});
    }
  } finally {
    controller.abort();
    await Promise.allSettled([client.disconnect(), ...queuesByChannel.values()]);
  }
  if (firstError) throw firstError;
}
