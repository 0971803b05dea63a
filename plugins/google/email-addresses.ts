import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';

const emailAddressSchema = z.email({
  pattern: /^[^\s\p{C}@",;:<>()[\]\\]+@[\p{L}\p{M}\p{N}-]+(\.[\p{L}\p{M}\p{N}-]+)+$/u,
});

export const singleLineField = z
  .string()
  .trim()
  .max(4000)
  .refine((text) => !/[\r\n]/.test(text), 'a line break is not allowed here');

/** Returns the valid addresses in an untrusted `header` and skips the rest. */
export async function parseHeaderAddresses(header: string): Promise<string[]> {
  const { addressParser } = await import('postal-mime');
  const entries = addressParser(header, { flatten: true });
  return entries.flatMap((entry) => emailAddressSchema.safeParse(entry.address).data ?? []);
}

/**
 * Parses a model-supplied recipient `list` into bare addresses. Drops display names, which could spoof
 * another address on the card. Throws on an invalid entry, so that no recipient is silently omitted.
 */
export async function parseRecipients(list = ''): Promise<string[]> {
  const { addressParser } = await import('postal-mime');
  const addresses = addressParser(list, { flatten: true }).map((entry) => {
    const parsed = emailAddressSchema.safeParse(entry.address).data;
    if (parsed && (!entry.name.includes('@') || entry.name === parsed)) return parsed;
    throw new ConductorError(
      'invalid',
      `"${[entry.name, entry.address].join(' ').trim()}" is not one email address.`,
      {
        hint: 'Put commas between addresses. Look for a missing one in past mail and events, or ask.',
      },
    );
  });
  return [...new Set(addresses)];
}
