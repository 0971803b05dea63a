import { startFakeGoogle } from '../../../fakes/google/index.ts';
import { createAccountHarness } from '../../../support/account-harness.ts';
import { defineWriteCases } from './write-cases.ts';

const email = { to: 'ann@example.com', subject: 'Hi', body: 'Hello' };
const messageId = 'parent';

export default defineWriteCases({
  plugin: 'gmail',
  async start() {
    const fixture = await createAccountHarness('gmail', startFakeGoogle());
    const mail = fixture.fake.gmail.receiveMessage({}, 'Hello', { id: messageId });
    return {
      ...fixture,
      gmail: fixture.fake.gmail,
      countLabel: (label: string) => Number(mail.labelIds.includes(label)),
    };
  },
  cases: [
    {
      tool: 'gmail_send',
      input: email,
      countWrites: ({ gmail }) => gmail.listSentMessages().length,
      expectedStatus: 'done',
    },
    {
      tool: 'gmail_reply',
      input: { messageId, body: 'Yes' },
      countWrites: ({ gmail }) => gmail.listSentMessages().length,
      expectedStatus: 'done',
    },
    {
      tool: 'gmail_draft',
      input: email,
      countWrites: ({ gmail }) => gmail.drafts.size,
      expectedStatus: 'done',
    },
    {
      tool: 'gmail_mark_read',
      input: { messageId, read: true },
      countWrites: ({ countLabel }) => 1 - countLabel('UNREAD'),
      expectedStatus: 'done',
    },
    {
      tool: 'gmail_archive',
      input: { messageId },
      countWrites: ({ countLabel }) => 1 - countLabel('INBOX'),
      expectedStatus: 'done',
    },
    {
      tool: 'gmail_trash',
      input: { messageId },
      countWrites: ({ countLabel }) => countLabel('TRASH'),
      expectedStatus: 'done',
    },
    {
      tool: 'gmail_label',
      input: { messageId, add: ['Bills'] },
      countWrites: ({ gmail }) => gmail.labels.filter(({ name }) => name === 'Bills').length,
      expectedStatus: 'done',
    },
  ],
});
