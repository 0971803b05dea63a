import { z } from 'zod';
import type { OAuthTokenProvider } from '../../../domain/tools/oauth.ts';
import type { Plugin } from '../../../domain/tools/plugin.ts';
import { googleSettings, parseGoogleResponse } from '../api.ts';
import { createDriveClient } from './files.ts';
import { createDriveReadTools } from './read-tools.ts';
import { createDriveWriteTools } from './write-tools.ts';

const aboutSchema = z.object({ user: z.object({ emailAddress: z.string() }) });

export function createGdrivePlugin(tokenProvider: OAuthTokenProvider): Plugin {
  return {
    name: 'gdrive',
    description: 'Find, read and save files in Google Drive, Docs and Sheets',
    hints:
      `drive, google drive, gdrive, google doc, docs, document, sheet, spreadsheet, slides, deck, presentation,
      shared drive, shared with me, folder, upload, cloud storage, proposal, budget, contract, docs.google.com,
      documento, hoja de cálculo, carpeta, dossier, tableur, Dokument, Tabelle, Ordner, planilha, pasta, диск,
      документ, таблица, 云端硬盘, 文档, 表格, ドライブ, ドキュメント, スプレッドシート`.split(/,\s+/),
    access: 'granted',
    enabledByDefault: tokenProvider.hasEnvCredentials('google'),
    settings: googleSettings,
    tools: [...createDriveReadTools(tokenProvider), ...createDriveWriteTools(tokenProvider)],
    async checkCredentials(context) {
      const { api } = await createDriveClient(tokenProvider, context);
      return `Signed in as ${(await parseGoogleResponse(aboutSchema, api.about.get({ fields: 'user' }))).user.emailAddress}.`;
    },
  };
}
