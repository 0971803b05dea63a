import { randomInt } from 'node:crypto';
import { z } from 'zod';
import { ConductorError } from '../domain/errors.ts';
import { buildUrl } from '../domain/http/http-client.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { defineTool } from '../domain/tools/tool.ts';

const jokeSchema = z.union([
  z.object({ joke: z.string() }).transform((response) => response.joke),
  z
    .object({ setup: z.string(), delivery: z.string() })
    .transform(({ setup, delivery }) => `${setup}\n${delivery}`),
]);

const urlEncodedSchema = z.string().transform(decodeURIComponent);
const triviaSchema = z.object({
  response_code: z.number(),
  results: z
    .array(
      z.object({
        category: urlEncodedSchema,
        question: urlEncodedSchema,
        correct_answer: urlEncodedSchema,
        incorrect_answers: z.array(urlEncodedSchema),
      }),
    )
    .default([]),
});
const TRIVIA_RATE_LIMIT_CODE = 5;

const quoteSchema = z.tuple([z.object({ q: z.string(), a: z.string() })], z.unknown());

// `randomInt` spans at most 2^48.
const boundSchema = z.int().min(-1e14).max(1e14);

export const funPlugin: Plugin = {
  name: 'fun',
  description: 'Jokes, trivia, quotes, cat facts and random numbers',
  hints:
    `joke, pun, funny, make me laugh, cheer me up, bored, entertain me, trivia, quiz me, cat fact, fun fact, quote,
    inspire me, motivation, random number, pick a number, roll a die, dice, flip a coin, heads or tails, chiste,
    número aleatorio, blague, citation, witz, zitat, zufallszahl, piada, анекдот, шутка, цитата, 笑话, 名言, 随机数, 冗談,
    ジョーク, クイズ`.split(/,\s+/),
  access: 'public',
  enabledByDefault: true,
  settings: {
    jokeUrl: { label: 'JokeAPI address', default: 'https://v2.jokeapi.dev' },
    catFactUrl: { label: 'Cat Facts address', default: 'https://catfact.ninja' },
    triviaUrl: { label: 'Open Trivia Database address', default: 'https://opentdb.com' },
    quoteUrl: { label: 'ZenQuotes address', default: 'https://api.viewbits.com' },
  },
  tools: [
    defineTool({
      name: 'fun_joke',
      description: 'A clean joke.',
      input: z.object({}),
      effect: 'read',
      outside: true,
      run: async (_, context) =>
        context.http.json(buildUrl`${await context.getSetting('jokeUrl')}/joke/Any?safe-mode`, jokeSchema),
    }),
    defineTool({
      name: 'fun_cat_fact',
      description: 'A fact about cats.',
      input: z.object({}),
      effect: 'read',
      outside: true,
      async run(_, context) {
        const url = buildUrl`${await context.getSetting('catFactUrl')}/fact`;
        return (await context.http.json(url, z.object({ fact: z.string() }))).fact;
      },
    }),
    defineTool({
      name: 'fun_trivia',
      description: 'A trivia question. Keep the answer back until the person has guessed.',
      input: z.object({
        difficulty: z
          .string()
          .toLowerCase()
          .pipe(z.enum(['easy', 'medium', 'hard']))
          .optional()
          .describe('easy, medium or hard'),
      }),
      effect: 'read',
      outside: true,
      async run({ difficulty }, context) {
        const response = await context.http.json(
          buildUrl`${await context.getSetting('triviaUrl')}/api.php`,
          triviaSchema,
          {
            query: { amount: 1, encode: 'url3986', difficulty },
          },
        );
        if (response.response_code === TRIVIA_RATE_LIMIT_CODE) {
          throw new ConductorError('rate-limited', 'The trivia service takes one request in 5 s.', {
            retryAfterMs: 5000,
          });
        }
        const [result] = response.results;
        if (!result)
          throw new ConductorError(
            'failed',
            `The trivia service gave no question (code ${response.response_code}).`,
          );
        const { category, question, correct_answer: answer, incorrect_answers: incorrectAnswers } = result;
        // Sorted, so that the order does not reveal the answer.
        return {
          category,
          question,
          choices: [answer, ...incorrectAnswers].sort(),
          answer,
          source: 'Open Trivia Database',
        };
      },
    }),
    defineTool({
      name: 'fun_random_number',
      description: 'A random whole number from min to max, both included.',
      input: z.object({ min: boundSchema.default(1), max: boundSchema.default(100) }),
      effect: 'pure',
      run({ min, max }) {
        if (min > max) throw new ConductorError('invalid', `min (${min}) is more than max (${max}).`);
        return String(randomInt(min, max + 1));
      },
    }),
    defineTool({
      name: 'fun_quote',
      description: 'An inspiring quotation.',
      input: z.object({}),
      effect: 'read',
      outside: true,
      async run(_, context) {
        const url = buildUrl`${await context.getSetting('quoteUrl')}/v1/zenquotes?mode=random`;
        const [{ q, a }] = await context.http.json(url, quoteSchema);
        return { quote: q, author: a, source: 'ZenQuotes.io' };
      },
    }),
  ],
};
