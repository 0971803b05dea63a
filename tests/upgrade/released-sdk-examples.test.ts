import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { Lexer, type Tokens } from 'marked';
import { expect, onTestFinished, test } from 'vitest';
import { createCliHarness } from '../support/cli-harness.ts';
import { startProcess } from '../support/processes.ts';
import { getFixturePath, listVersions } from './fixture.ts';

/** An example states each line of its output in a `→` comment. */
const getExpectedOutput = ({ text }: Tokens.Code) =>
  [...text.matchAll(/→ (.*)/g)].map(([, line]) => `${line}\n`).join('');

test.each(listVersions())(
  'the examples of docs/sdk.md at %s print their documented output',
  async (version) => {
    const tokens = Lexer.lex(readFileSync(getFixturePath(version, 'sdkExamples'), 'utf8'));
    const examples = tokens.filter((token): token is Tokens.Code => token.type === 'code');
    const conductor = await createCliHarness();
    const server = await startProcess(conductor.env, ['mcp', 'start', '--http', '0']);
    onTestFinished(() => server.kill());
    const [, port] = /127\.0\.0\.1:(\d+)/.exec(server.getOutput())!;

    function writeHomeFile(path: string, content: string) {
      const file = join(conductor.homeDirectory, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
      return file;
    }

    /** Runs a command or a program and returns its output, or installs a plugin or a skill. */
    async function runExample({ lang, text }: Tokens.Code) {
      if (lang === 'sh') {
        const [, ...args] = text.split('\n')[0]!.split(' ');
        const { code, stdout, stderr } = await conductor.runCommand(...args);
        expect(code, stderr).toBe(0);
        return stdout;
      }
      const installPath = lang === 'text' ? 'skills/report/SKILL.md' : /^\/\/ (plugins\/\S+)/.exec(text)?.[1];
      if (installPath) {
        writeHomeFile(installPath, text);
        return '';
      }
      // The only edit to an example: port 3000 may be in use on the machine that runs the tests.
      const program = writeHomeFile('example.mjs', text.replace('localhost:3000', `localhost:${port}`));
      const env = { ...process.env, ...conductor.env };
      return (await promisify(execFile)(process.execPath, [program], { env })).stdout;
    }

    expect(examples.map(getExpectedOutput).join('')).not.toBe('');
    for (const example of examples) expect(await runExample(example)).toBe(getExpectedOutput(example));
    expect((await conductor.runJsonCommand('status')).pluginProblems).toEqual([]);
  },
);
