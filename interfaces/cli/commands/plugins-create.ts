import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConductorError } from '../../../domain/errors.ts';
import { getHomeDirectory } from '../../../infrastructure/config/environment.ts';
import type { Cli } from '../cli.ts';
import { printToStdout } from '../output.ts';

export function scaffoldPlugin(cli: Cli, name: string): void {
  if (!/^[a-zA-Z][\w-]{0,39}$/.test(name)) {
    throw new ConductorError(
      'invalid',
      'A name is a letter and then up to 39 letters, digits, _ and -, such as my-tools.',
    );
  }
  const directory = join(getHomeDirectory(cli.env), 'plugins');
  const file = join(directory, `${name}.mjs`);
  const testFile = join(directory, `${name}.test.mjs`);
  const existingPath = [file, testFile, join(directory, `${name}.js`)].find((path) => existsSync(path));
  if (existingPath) throw new ConductorError('invalid', `${existingPath} exists already.`);
  const toolName = `${name.replaceAll('-', '_')}_greet`;
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  writeFileSync(file, renderPluginSource(name, toolName));
  writeFileSync(testFile, renderTestSource(name));
  printToStdout(`Wrote ${file}. It is on, and each edit takes effect at once.`);
  printToStdout(`Test it: \`node --test ${JSON.stringify(testFile)}\``);
  printToStdout(`Call it: \`conductor call ${toolName} '{"name": "Ada"}'\``);
}

function renderPluginSource(name: string, toolName: string): string {
  return `let greeting;

export default {
  name: '${name}',
  description: 'Greets people',
  version: '0.1.0',

  // \`conductor plugins enable ${name}\` asks for these. A field with \`secret: true\` is stored encrypted.
  configSchema: {
    fields: [{ name: 'greeting', label: 'Greeting', type: 'string', default: 'Hello' }],
  },

  async initialize(config) {
    greeting = config.get('${name}.greeting');
  },

  isConfigured() {
    return Boolean(greeting);
  },

  getTools() {
    return [
      {
        name: '${toolName}',
        description: 'Greet someone by name',
        inputSchema: {
          type: 'object',
          properties: { name: { type: 'string', description: 'Whom to greet' } },
          required: ['name'],
        },
        // Make this true for a tool that reaches other people, spends money or deletes something.
        requiresApproval: false,
        async handler({ name }) {
          return \`\${greeting}, \${name}!\`;
        },
      },
    ];
  },
};
`;
}

function renderTestSource(name: string): string {
  return `import assert from 'node:assert/strict';
import { test } from 'node:test';
import plugin from './${name}.mjs';

test('greets by name, with the configured greeting', async () => {
  await plugin.initialize(new Map([['${name}.greeting', 'Welcome']]));
  const [greet] = plugin.getTools();
  assert.equal(await greet.handler({ name: 'Ada' }), 'Welcome, Ada!');
});
`;
}
