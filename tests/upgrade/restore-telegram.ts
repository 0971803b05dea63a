import type { startFakeTelegram } from '../fakes/telegram.ts';
import type { Manifest } from './fixture.ts';

const PLACEHOLDER_CHAT_ID = 9999;

/**
 * Puts the recorded approval card into a new fake under its original message id, so that the hub can edit
 * it. Also advances the fake's id counter past `lastTelegramId`: the hub would drop a reused id as a duplicate.
 */
export async function restoreTelegramState(
  telegram: Awaited<ReturnType<typeof startFakeTelegram>>,
  { approvalCard, lastTelegramId }: Manifest,
) {
  async function sendMessage(message: object): Promise<number> {
    const response = await fetch(`${telegram.url}/bot${telegram.env.TELEGRAM_BOT_TOKEN}/sendMessage`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(message),
    });
    return ((await response.json()) as any).result.message_id;
  }

  const buttons = Object.entries(approvalCard.data).map(([text, data]) => ({ text, callback_data: data }));
  const card = {
    chat_id: approvalCard.chat,
    text: approvalCard.text,
    entities: approvalCard.entities,
    reply_markup: { inline_keyboard: [buttons] },
  };
  const placeholder = { chat_id: PLACEHOLDER_CHAT_ID, text: 'placeholder' };
  for (let lastId = 0; lastId < lastTelegramId;)
    lastId = await sendMessage(lastId + 1 === approvalCard.id ? card : placeholder);
}
