import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { computeMedian, generateText, measureDurations } from '../harness/timing.ts';
import type { ConnectedConductor } from '../subjects/connected.ts';
import { withClient } from './interfaces.ts';
import type { Measure, Metrics } from './measure.ts';

const LARGE_INPUT_LENGTH = 150_000;

type InputsByTool = Record<string, Record<string, unknown>>;

/** One tool of each plugin except `shell`, which needs approval, and `missions`, which runs turns. */
const createTypicalInputs = ({ filesDirectory, siteUrl }: ConnectedConductor): InputsByTool => ({
  hash_text: { text: 'fern' },
  calc_math: { expression: '12% of 340' },
  color_convert: { color: 'teal' },
  regex_test: { pattern: 'f\\w+', text: 'Water the ferns' },
  time_now: { cities: ['Tokyo'] },
  cron_list: {},
  memory_recall: { query: 'ferns' },
  translate_text: { text: 'Fern', to: 'fr' },
  notes_search: { query: 'ferns' },
  files_list: { path: filesDirectory },
  system_info: {},
  telegram_send_message: { chat: 'me', text: 'Water the ferns' },
  slack_channels: {},
  crypto_price: { coin: 'bitcoin' },
  fun_cat_fact: {},
  weather_current: { city: 'Tokyo' },
  dns_lookup: { domain: 'site.test' },
  url_status: { url: siteUrl },
  web_read: { url: `${siteUrl}/?paragraphs=20` },
  github_user: { username: 'octocat' },
  gh_list_issues: { owner: 'acme', repo: 'site' },
  gmail_list: {},
  gcal_list_events: {},
  gdrive_list: {},
  homekit_accessories: {},
  n8n_workflows: {},
  notion_search: { query: 'a' },
  spotify_search: { query: 'Larks' },
  vercel_project: { nameOrId: 'site' },
  x_get_user: {},
});

/** A 150 KB input for each tool whose input size the user controls. */
function createLargeInputs({ filesDirectory, siteUrl }: ConnectedConductor): InputsByTool {
  const [text, path] = [generateText(LARGE_INPUT_LENGTH), join(filesDirectory, 'large.txt')];
  writeFileSync(path, text);
  return {
    hash_text: { text },
    text_stats: { text },
    json_format: { json: JSON.stringify(text.split('\n')) },
    regex_test: { pattern: 'f\\w+', text },
    files_read: { path },
    web_read: { url: `${siteUrl}/?paragraphs=${LARGE_INPUT_LENGTH / 500}` },
  };
}

/**
 * Times tool calls over MCP. The first call is reported separately, since it loads the plugin's libraries.
 */
export const measurePlugins: Measure<ConnectedConductor> = (_, conductor) =>
  withClient({ env: conductor.env }, async (client) => {
    const metrics: Metrics = {};
    for (const [name, input] of Object.entries(createTypicalInputs(conductor))) {
      const [first, ...later] = await measureDurations(8, () => client.callText(name, input));
      Object.assign(metrics, { [`${name}, first ms`]: first, [`${name}, ms`]: computeMedian(later) });
    }
    for (const [name, input] of Object.entries(createLargeInputs(conductor)))
      metrics[`${name} of 150 KB, ms`] = computeMedian(
        await measureDurations(3, () => client.callText(name, input)),
      );
    return metrics;
  });
