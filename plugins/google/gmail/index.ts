import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import type { Plugin } from '../../../domain/tools/plugin.ts';
import { googleSettings } from '../api.ts';
import { createGmailClient, getAccountAddress } from './mailbox.ts';
import { createGmailOrganizeTools } from './organize-tools.ts';
import { createGmailReadTools, observeUnreadMessages } from './read-tools.ts';
import { createGmailSendTools } from './send-tools.ts';

export function createGmailPlugin(tokenProvider: OAuthTokenProvider): Plugin {
  return {
    name: 'gmail',
    description: 'Read, search, send and file Gmail',
    hints:
      `gmail, email, e-mail, mail, inbox, unread, reply, respond, draft, write to, sender, subject, cc, archive,
      newsletter, spam, label, star, attachment, invoice, receipt, confirmation, heard back, get back to, wrote,
      follow up, correo, bandeja de entrada, courriel, boîte de réception, Posteingang, Postfach, ungelesen,
      caixa de entrada, почта, письмо, письма, входящие, 邮件, 邮箱, 收件箱, メール, 受信トレイ, 未読`.split(
        /,\s+/,
      ),
    access: 'granted',
    enabledByDefault: tokenProvider.hasEnvCredentials('google'),
    settings: googleSettings,
    tools: [
      ...createGmailReadTools(tokenProvider),
      ...createGmailSendTools(tokenProvider),
      ...createGmailOrganizeTools(tokenProvider),
    ],
    checkCredentials: async (context) =>
      `Signed in as ${await getAccountAddress(await createGmailClient(tokenProvider, context))}.`,
    observe: (context) => observeUnreadMessages(tokenProvider, context),
  };
}
