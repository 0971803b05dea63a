import { randomInt } from 'node:crypto';

// Excludes visually ambiguous characters, because users type these ids.
const ALPHABET = '23456789abcdefghjkmnpqrstuvwxyz';

/** Returns a random id. The default `length` gives about 59 bits of entropy. */
export function generateId(length = 12): string {
  return Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
}
