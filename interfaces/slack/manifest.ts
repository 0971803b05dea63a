/** Slack reserves `/status` and `/help`. Users send `/conductor status` or omit the slash instead. */
const SLASH_COMMANDS = {
  '/conductor': 'Give Conductor a command or a request',
  '/approvals': 'Show what waits for your approval',
  '/approve': 'Approve a request',
  '/deny': 'Deny a request',
  '/mission': 'Work on something long, in the background',
  '/stop': 'Stop the work in your direct messages',
  '/new': 'Begin afresh in your direct messages',
};

export const SLACK_BOT_SCOPES = [
  'app_mentions:read',
  'channels:history',
  'channels:read',
  'chat:write',
  'commands',
  'files:read',
  'groups:history',
  'groups:read',
  'im:history',
  'im:write',
  'mpim:history',
  'users:read',
];

/** The app manifest that the user pastes into Slack. */
export const SLACK_APP_MANIFEST = {
  display_information: { name: 'Conductor', description: 'An assistant that asks before anything risky' },
  features: {
    app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
    bot_user: { display_name: 'Conductor', always_online: true },
    slash_commands: Object.entries(SLASH_COMMANDS).map(([command, description]) => ({
      command,
      description,
    })),
  },
  oauth_config: { scopes: { bot: SLACK_BOT_SCOPES } },
  settings: {
    event_subscriptions: {
      bot_events: ['app_mention', 'message.channels', 'message.groups', 'message.im', 'message.mpim'],
    },
    interactivity: { is_enabled: true },
    socket_mode_enabled: true,
  },
};
