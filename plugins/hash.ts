import { isUtf8 } from 'node:buffer';
import { createHash, getHashes, randomInt, randomUUID } from 'node:crypto';
import { z } from 'zod';
import { ConductorError } from '../domain/errors.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { defineTool } from '../domain/tools/tool.ts';

const LETTERS = 'abcdefghijklmnopqrstuvwxyz';
const ALPHANUMERIC = [LETTERS, LETTERS.toUpperCase(), '0123456789'];
const SYMBOLS = '!#%+-=?@^';

function resolveAlgorithm(name: string): string {
  const normalizeName = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, '');
  const algorithm = getHashes().find((candidate) => normalizeName(candidate) === normalizeName(name));
  if (algorithm) return algorithm;
  throw new ConductorError('invalid', `"${name}" is not a known hash.`, {
    hint: 'Try md5, sha1, sha256, sha512 or sha3-256.',
  });
}

/** Resamples until every character class is present, which keeps the distribution uniform. */
function generatePassword(length: number, characterClasses: readonly string[]): string {
  const alphabet = characterClasses.join('');
  for (;;) {
    const characters = Array.from({ length }, () => alphabet.charAt(randomInt(alphabet.length)));
    if (
      characterClasses.every((characterClass) =>
        characters.some((character) => characterClass.includes(character)),
      )
    )
      return characters.join('');
  }
}

export const hashPlugin: Plugin = {
  name: 'hash',
  description: 'Hashes, Base64, UUIDs and passwords',
  hints: [
    'hash',
    'checksum',
    'digest',
    'md5',
    'sha256',
    'base64',
    'decode',
    'uuid',
    'guid',
    'password',
    'random secret',
    'passphrase',
    'contraseña',
    'mot de passe',
    'passwort',
    'prüfsumme',
    'senha',
    'пароль',
    'хеш',
    '密码',
    '哈希',
    'パスワード',
    'ハッシュ',
  ],
  access: 'public',
  enabledByDefault: true,
  tools: [
    defineTool({
      name: 'hash_text',
      description: 'Hex digest of UTF-8 text.',
      input: z.object({ text: z.string(), algorithm: z.string().default('sha256') }),
      effect: 'pure',
      run: ({ text, algorithm }) => createHash(resolveAlgorithm(algorithm)).update(text).digest('hex'),
    }),
    defineTool({
      name: 'base64_encode',
      description: 'Encode text as Base64.',
      input: z.object({ text: z.string() }),
      effect: 'pure',
      run: ({ text }) => Buffer.from(text).toString('base64'),
    }),
    defineTool({
      name: 'base64_decode',
      description: 'Decode Base64 or Base64url.',
      input: z.object({ text: z.string() }),
      effect: 'pure',
      run({ text }) {
        const compact = text.replace(/\s/g, '');
        const digits = /^([\w+/-]*)={0,2}$/.exec(compact)?.[1];
        if (digits === undefined || digits.length % 4 === 1)
          throw new ConductorError('invalid', 'That is not Base64.');
        const bytes = Buffer.from(digits, 'base64');
        return isUtf8(bytes) ? bytes.toString() : `Not text. As hex: ${bytes.toString('hex')}`;
      },
    }),
    defineTool({
      name: 'generate_uuid',
      description: 'Random (version 4) UUIDs.',
      input: z.object({ count: z.int().min(1).max(100).default(1) }),
      effect: 'pure',
      run: ({ count }) => Array.from({ length: count }, () => randomUUID()).join('\n'),
    }),
    defineTool({
      name: 'generate_password',
      description: 'A random password or secret.',
      input: z.object({ length: z.int().min(4).max(256).default(20), symbols: z.boolean().default(true) }),
      effect: 'pure',
      sensitive: true,
      run: ({ length, symbols }) =>
        generatePassword(length, symbols ? [...ALPHANUMERIC, SYMBOLS] : ALPHANUMERIC),
    }),
  ],
};
