import type { Plugin } from '../../domain/tools/plugin.ts';
import { createNotionClient } from './client.ts';
import { notionReadTools } from './read-tools.ts';
import { notionWriteTools } from './write-tools.ts';

export const notionPlugin: Plugin = {
  name: 'notion',
  description: 'Notion pages and databases',
  hints:
    `notion, wiki, workspace, page, database, knowledge base, team docs, handbook, roadmap, project tracker,
    task board, kanban, backlog, meeting notes, reading list, add a row, mark as done, página, base de datos,
    base de données, espace de travail, seite, datenbank, banco de dados, ноушен, страница, база знаний, 页面,
    知识库, 数据库, ノーション, ページ, データベース`.split(/,\s+/),
  access: 'granted',
  enabledByDefault: false,
  settings: {
    token: { label: 'Notion integration token', secret: true, required: true },
    parentPage: { label: 'Link to the page that holds new pages when no parent is named' },
    apiUrl: { label: 'Notion API address', default: 'https://api.notion.com' },
  },
  tools: [...notionReadTools, ...notionWriteTools],
  async checkCredentials(context) {
    const { name } = await (await createNotionClient(context)).users.me({});
    return `Connected to Notion as ${name ?? 'an integration'}. It sees only the pages that are shared with it.`;
  },
};
