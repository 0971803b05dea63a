import { createHash } from 'node:crypto';

export type SeededRandom = ReturnType<typeof createSeededRandom>;

/**
 * A deterministic random generator. Each actor has its own, so that one actor's timing does not affect
 * another's sequence.
 */
export function createSeededRandom(seed: string) {
  let counter = 0;
  const nextFloat = () =>
    createHash('sha256').update(`${seed}:${counter++}`).digest().readUInt32BE() / 2 ** 32;
  const nextInt = (limit: number) => Math.floor(nextFloat() * limit);
  return {
    nextInt,
    nextBoolean: (probability: number) => nextFloat() < probability,
    pickItem: <T>(items: readonly T[]) => items[nextInt(items.length)]!,
  };
}
