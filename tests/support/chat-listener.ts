import { onTestFinished } from 'vitest';
import type { ChannelHealth, ChatPlatform, InboundMessage } from '../../domain/channels/channel.ts';

/** Runs the listener of `platform` until the test ends. `onMessage` may throw to simulate a store outage. */
export function startListener(
  platform: ChatPlatform,
  onMessage: (message: InboundMessage) => unknown = () => {},
) {
  const controller = new AbortController();
  const { signal } = controller;
  const receivedMessages: InboundMessage[] = [];
  const healthReports: ChannelHealth[] = [];
  const listening = platform.listen({
    signal,
    onHealthChange: (report) => healthReports.push(report),
    async onMessage(message) {
      await onMessage(message);
      receivedMessages.push(message);
    },
  });
  function stopListener() {
    controller.abort();
    return listening;
  }
  onTestFinished(stopListener);
  const buttons = [{ label: 'Approve', command: '/approve a1' }];
  const sendMarkdown = (address: string, markdown: string, key = 'k') =>
    platform.send(address, { key, body: platform.splitMessage(markdown)[0]!, buttons }, signal);
  return { platform, receivedMessages, healthReports, signal, sendMarkdown, stop: stopListener };
}
