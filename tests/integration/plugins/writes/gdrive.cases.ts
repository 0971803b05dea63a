import { startFakeGoogle } from '../../../fakes/google/index.ts';
import { createAccountHarness } from '../../../support/account-harness.ts';
import { defineWriteCases } from './write-cases.ts';

const createFixture = () => createAccountHarness('gdrive', startFakeGoogle());
const countFiles = ({ fake }: Awaited<ReturnType<typeof createFixture>>) => fake.drive.files.length;
const note = { name: 'Note', content: 'Hello' };

export default defineWriteCases({
  plugin: 'gdrive',
  start: createFixture,
  cases: [
    {
      tool: 'gdrive_create_folder',
      input: { name: 'Taxes' },
      countWrites: countFiles,
      expectedStatus: 'done',
    },
    { tool: 'gdrive_upload_text', input: note, countWrites: countFiles, expectedStatus: 'done' },
    {
      tool: 'gdrive_upload_text',
      variant: 'as a Doc',
      input: { ...note, mimeType: 'document' },
      countWrites: countFiles,
      expectedStatus: 'done',
    },
    {
      tool: 'gdrive_delete',
      input: ({ fake }) => ({ fileId: fake.drive.addFile({ name: 'Old' }).id }),
      countWrites: ({ fake }) => fake.drive.files.filter(({ meta }) => meta.trashed).length,
      expectedStatus: 'done',
    },
  ],
});
