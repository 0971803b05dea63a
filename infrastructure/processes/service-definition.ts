import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { ConductorError } from '../../domain/errors.ts';

type Command = readonly [program: string, ...args: string[]];

export interface ServiceOptions {
  readonly homeDirectory: string;
  /** Command that runs the hub, with absolute paths. */
  readonly command: Command;
  readonly env: Readonly<Record<string, string | undefined>>;
}

/** A per-user service for one home directory, with the commands that start and stop it. */
export interface ServiceDefinition {
  readonly file: string;
  readonly content: string;
  readonly startCommands: readonly Command[];
  readonly stopCommands: readonly Command[];
  readonly hint?: string;
}

export function createServiceDefinition(
  platform: NodeJS.Platform,
  options: ServiceOptions,
): ServiceDefinition {
  const isDefault = options.homeDirectory === join(homedir(), '.conductor');
  const name = isDefault
    ? 'conductor'
    : `conductor-${createHash('sha256').update(options.homeDirectory).digest('hex').slice(0, 8)}`;
  // No other variable is copied, because a service file must not contain secrets.
  const variables = Object.entries({ CONDUCTOR_HOME: options.homeDirectory, PATH: options.env.PATH ?? '' });
  if (platform === 'linux') return createSystemdService(name, options, variables);
  if (platform === 'darwin') return createLaunchdService(name, options, variables);
  throw new ConductorError('configuration', 'Services are installed through systemd or launchd.', {
    hint: 'On Windows, use Task Scheduler, as docs/installing.md describes.',
  });
}

function createSystemdService(
  name: string,
  { command, env }: ServiceOptions,
  variables: readonly string[][],
): ServiceDefinition {
  const quoteArgument = (argument: string): string => JSON.stringify(argument).replaceAll('%', '%%');
  const unit = `${name}.service`;
  return {
    file: join(env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'systemd', 'user', unit),
    content: `[Unit]
Description=Conductor
StartLimitIntervalSec=0

[Service]
ExecStart=${command.map((argument) => quoteArgument(argument).replaceAll('$', '$$$$')).join(' ')}
Environment=${variables.map((pair) => quoteArgument(pair.join('='))).join(' ')}
Restart=on-failure
RestartSec=5
# SIGTERM is sent only to the hub, which drains before it stops the embedded Temporal server.
KillMode=mixed

[Install]
WantedBy=default.target
`,
    startCommands: [
      ['systemctl', '--user', 'daemon-reload'],
      ['systemctl', '--user', 'enable', '--now', unit],
    ],
    stopCommands: [['systemctl', '--user', 'disable', '--now', unit]],
    hint: 'To keep it running while you are logged out, run: loginctl enable-linger',
  };
}

function createLaunchdService(
  name: string,
  { command, homeDirectory }: ServiceOptions,
  variables: readonly string[][],
): ServiceDefinition {
  const toPlistString = (value = ''): string =>
    `<string>${value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')}</string>`;
  const label = `local.${name}`;
  const domain = `gui/${process.getuid?.()}`;
  const file = join(homedir(), 'Library', 'LaunchAgents', `${label}.plist`);
  return {
    file,
    content: `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>${toPlistString(label)}
  <key>ProgramArguments</key><array>${command.map(toPlistString).join('')}</array>
  <key>EnvironmentVariables</key><dict>${variables.map(([key, value]) => `<key>${key}</key>${toPlistString(value)}`).join('')}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>70</integer>
  <key>StandardErrorPath</key>${toPlistString(join(homeDirectory, 'logs', 'stderr.log'))}
</dict>
</plist>
`,
    startCommands: [['launchctl', 'bootstrap', domain, file]],
    stopCommands: [['launchctl', 'bootout', `${domain}/${label}`]],
  };
}
