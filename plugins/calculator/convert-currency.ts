import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { buildUrl } from '../../domain/http/http-client.ts';
import type { ToolContext } from '../../domain/tools/tool.ts';

const rateSchema = z.object({ date: z.string(), rate: z.number().positive() });

export async function convertCurrency(
  value: string,
  from: string,
  to: string,
  context: ToolContext,
): Promise<string> {
  const url = buildUrl`${await context.getSetting('ratesUrl')}/rate/${from}/${to}`;
  const quote = await context.http.json(url, rateSchema).catch((error: unknown) => {
    if (!(error instanceof ConductorError) || !['not-found', 'invalid'].includes(error.code)) throw error;
    throw new ConductorError('not-found', `Frankfurter has no rate from ${from} to ${to}.`, { cause: error });
  });
  const { Decimal } = await import('decimal.js');
  const amount = new Decimal(value).times(quote.rate);
  const formattedAmount = amount.abs().lt(1) ? amount.toSD(4).toFixed() : amount.toFixed(2);
  return `${value} ${from} = ${formattedAmount} ${to} (daily rate ${quote.rate} of ${quote.date}, from Frankfurter)`;
}
