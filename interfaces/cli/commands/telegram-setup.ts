import { ConductorError } from '../../../domain/errors.ts';
import { listMenuCommands } from '../../chat/commands.ts';
import { createTelegramBotApi } from '../../telegram/bot-api.ts';
import type { Cli } from '../cli.ts';
import { printToStderr, printToStdout } from '../output.ts';
import { pairOwner, resolveChannelToken, startChannel } from './channels.ts';

/** Validates and stores the bot token, registers the command menu, starts the channel and pairs the owner. */
export async function setUpTelegram(cli: Cli): Promise<void> {
  const { config, secrets } = await cli.getContext();
  printToStderr('A bot is made by sending /newbot to https://t.me/BotFather, which answers with its token.');
  const token = await resolveChannelToken(cli, 'telegram.token', "The bot's token", 'TELEGRAM_BOT_TOKEN');
  if (!/^\d+:[\w-]+$/.test(token))
    throw new ConductorError('invalid', "A bot's token is a number, a colon and a key, with no spaces.");
  const api = createTelegramBotApi(token, config.getSettings().telegram.api_url);
  const { signal } = new AbortController();
  const bot = await api.call('getMe', {}, signal);
  await secrets.set('telegram.token', token);
  // `getUpdates` fails while a webhook is set.
  await api.call('deleteWebhook', {}, signal);
  const commands = listMenuCommands().map(({ name, help }) => ({ command: name, description: help }));
  await api.call('setMyCommands', { commands }, signal);
  printToStdout(`The token is @${bot.username}'s.`);
  if (!bot.can_read_all_group_messages) {
    printToStderr(
      'In groups it hears only commands and replies. For @mentions too, send /setprivacy to BotFather and choose Disable.',
    );
  }
  await startChannel(cli, 'telegram');
  await pairOwner(
    cli,
    'telegram',
    (code) => `Open this link and press Start: https://t.me/${bot.username}?start=${code}`,
  );
}
