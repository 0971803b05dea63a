import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { Lexer, type Tokens } from 'marked';
import { expect, onTestFinished, test } from 'vitest';
import { createCliHarness } from '../support/cli-harness.ts';
import { startProcess } from '../support/processes.ts';

const runNode = (args: string[], options = {}) => promisify(execFile)(process.execPath, args, options);

test('every example in docs/sdk.md runs and prints its documented output', async () => {
  const markdown = readFileSync(new URL('../../docs/sdk.md', import.meta.url), 'utf8');
  const examples = Lexer.lex(markdown).filter((token): token is Tokens.Code => token.type === 'code');
  const conductor = await createCliHarness();
  const server = await startProcess(conductor.env, ['mcp', 'start', '--http', '0']);
  onTestFinished(() => server.kill());
  const [, port] = /127.0.0.1:(\d+)/.exec(server.getOutput())!;

  function writeHomeFile(path: string, text: string) {
    const file = join(conductor.homeDirectory, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    return file;
  }

  async function runExample({ lang, text }: Tokens.Code) {
    if (lang === 'sh')
      return (await conductor.runCommand(...text.split('\n')[0]!.split(' ').slice(1))).stdout;
    const path = lang === 'text' ? 'skills/report/SKILL.md' : /^\/\/ (plugins\/\S+)/.exec(text)?.[1];
    const file = writeHomeFile(path ?? 'example.mjs', text.replace(':3000', `:${port}`));
    return path ? '' : (await runNode([file], { env: { ...process.env, ...conductor.env } })).stdout;
  }

  expect(examples.length).toBeGreaterThan(0);
  for (const example of examples) {
    const expected = [...example.text.matchAll(/→ (.*)/g)].map(([, line]) => `${line}\n`).join('');
    expect(await runExample(example)).toBe(expected);
  }
  expect((await conductor.runJsonCommand('status')).pluginProblems).toEqual([]);
});

test('importing the SDK loads no package but zod', async () => {
  const resolveHookSource = `export async function resolve(name, context, next) {
    const found = await next(name, context);
    if (/node_modules.(?!zod)/.test(found.url)) throw new Error('Loaded ' + found.url);
    return found;
  }`;
  const createImportScript = (name: string) => `
    (await import('node:module')).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(resolveHookSource)}`)});
    console.log(Object.keys(await import('${name}')).join());`;
  const importModule = (name: string) => runNode(['--input-type=module', '-e', createImportScript(name)]);
  expect((await importModule('durable-conductor/sdk')).stdout).toBe('ConductorClient,defineTool,z\n');
  await expect(importModule('@temporalio/common')).rejects.toThrow('Loaded file:');
});
