import type { ChatService } from '../domain/channels/channel.ts';
import type { MemoryService } from '../domain/memory.ts';
import type { MissionStarter } from '../domain/missions/mission.ts';
import type { ModelCaller } from '../domain/models/model.ts';
import type { Config } from '../domain/ports.ts';
import type { JobService } from '../domain/schedules/jobs.ts';
import type { MetaToolService } from '../domain/tools/meta-tools.ts';
import type { OAuthTokenProvider } from '../domain/tools/oauth.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { calculatorPlugin } from './calculator/index.ts';
import { createSlackPlugin } from './chats/slack.ts';
import { createTelegramPlugin } from './chats/telegram.ts';
import { colorsPlugin } from './colors.ts';
import { createCronPlugin } from './cron.ts';
import { cryptoPlugin } from './crypto.ts';
import { createFilesPlugin } from './files/index.ts';
import { funPlugin } from './fun.ts';
import { githubPlugin } from './github.ts';
import { githubActionsPlugin } from './github-actions/index.ts';
import { createGcalPlugin } from './google/gcal/index.ts';
import { createGdrivePlugin } from './google/gdrive/index.ts';
import { createGmailPlugin } from './google/gmail/index.ts';
import { hashPlugin } from './hash.ts';
import { homekitPlugin } from './homekit/index.ts';
import { createMemoryPlugin } from './memory.ts';
import { createMissionsPlugin } from './missions.ts';
import { n8nPlugin } from './n8n/index.ts';
import { networkPlugin } from './network/index.ts';
import { createNotesPlugin } from './notes/index.ts';
import { createNotifyPlugin, type Notify } from './notify.ts';
import { notionPlugin } from './notion/index.ts';
import { shellPlugin } from './shell.ts';
import { createSpotifyPlugin } from './spotify/index.ts';
import { createSystemPlugin } from './system/index.ts';
import { textToolsPlugin } from './text-tools/index.ts';
import { timezonePlugin } from './timezone/index.ts';
import { createToolboxPlugin } from './toolbox.ts';
import { createTranslatePlugin } from './translate/index.ts';
import { urlToolsPlugin } from './url-tools.ts';
import { vercelPlugin } from './vercel/index.ts';
import { weatherPlugin } from './weather/index.ts';
import { webPlugin } from './web/index.ts';
import { createXPlugin } from './x/index.ts';

/** The platform services that built-in plugins depend on. */
export interface PluginPorts {
  readonly config: Config;
  readonly askModel: ModelCaller;
  readonly chats: ChatService;
  readonly jobs: JobService;
  readonly memories: MemoryService;
  readonly notify: Notify;
  readonly startMission: MissionStarter;
  readonly signIns: OAuthTokenProvider;
  readonly toolbox: MetaToolService;
}

/** Every plugin that ships with Conductor. Importing one loads none of its heavy libraries. */
export function createBuiltInPlugins(ports: PluginPorts): readonly Plugin[] {
  return [
    createToolboxPlugin(ports.toolbox),
    calculatorPlugin,
    createNotesPlugin(ports.config),
    hashPlugin,
    webPlugin,
    colorsPlugin,
    textToolsPlugin,
    timezonePlugin,
    createSystemPlugin(ports.config),
    createFilesPlugin(ports.config),
    shellPlugin,
    createTranslatePlugin(ports.askModel),
    cryptoPlugin,
    funPlugin,
    networkPlugin,
    githubPlugin,
    urlToolsPlugin,
    createMemoryPlugin(ports.memories),
    createCronPlugin(ports.jobs),
    createMissionsPlugin(ports.startMission),
    createNotifyPlugin(ports.notify),
    weatherPlugin,
    createGmailPlugin(ports.signIns),
    createGcalPlugin(ports.signIns),
    createGdrivePlugin(ports.signIns),
    githubActionsPlugin,
    vercelPlugin,
    n8nPlugin,
    notionPlugin,
    homekitPlugin,
    createSpotifyPlugin(ports.signIns),
    createXPlugin(ports.signIns),
    createSlackPlugin(ports.chats),
    createTelegramPlugin(ports.chats),
  ];
}
