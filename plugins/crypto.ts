import { z } from 'zod';
import { ConductorError } from '../domain/errors.ts';
import { buildUrl, type HttpRequestOptions } from '../domain/http/http-client.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { defineTool, type PluginContext } from '../domain/tools/tool.ts';
import { findCurrencyCode } from './shared/find-currency-code.ts';

const SOURCE = 'CoinGecko';

const coinSchema = z.object({
  id: z.string(),
  name: z.string(),
  symbol: z.string(),
  market_cap_rank: z.number().nullish(),
});
type Coin = z.infer<typeof coinSchema>;

const trendingSchema = z.object({
  coins: z.array(
    z.object({
      item: coinSchema.extend({
        data: z.object({ price: z.number().optional().catch(undefined) }).optional(),
      }),
    }),
  ),
});

async function requestCoinGecko<T>(
  path: string,
  schema: z.ZodType<T>,
  query: HttpRequestOptions['query'],
  context: PluginContext,
): Promise<T> {
  const apiKey = await context.getOptionalSetting('apiKey');
  const headers = apiKey ? { 'x-cg-demo-api-key': apiKey } : undefined;
  return context.http.json(buildUrl`${await context.getSetting('apiUrl')}` + path, schema, {
    query,
    headers,
  });
}

async function searchCoins(query: string, context: PluginContext): Promise<Coin[]> {
  return (await requestCoinGecko('/search', z.object({ coins: z.array(coinSchema) }), { query }, context))
    .coins;
}

/** Symbols are not unique, so this returns the exact match with the best market cap rank. */
async function resolveCoin(name: string, context: PluginContext): Promise<Coin> {
  const normalizedName = name.toLowerCase().replace(/^\$/, '');
  const candidates = await searchCoins(normalizedName, context);
  const getRank = (candidate: Coin): number => candidate.market_cap_rank ?? Number.MAX_SAFE_INTEGER;
  const [bestMatch] = candidates
    .filter(({ id, symbol, name }) =>
      [id, symbol, name].some((identifier) => identifier.toLowerCase() === normalizedName),
    )
    .sort((a, b) => getRank(a) - getRank(b));
  if (bestMatch) return bestMatch;
  throw new ConductorError('not-found', `No coin is called exactly "${name}".`, {
    hint: 'Find its id with crypto_search.',
  });
}

function summarizeCoin({ id, name, symbol, market_cap_rank }: Coin): object {
  return { id, name, symbol: symbol.toUpperCase(), rank: market_cap_rank ?? undefined };
}

export const cryptoPlugin: Plugin = {
  name: 'crypto',
  description: 'Cryptocurrency prices and trends',
  hints:
    `crypto, cryptocurrency, coin, altcoin, memecoin, stablecoin, token price, market cap, trending coins, bitcoin,
    btc, ethereum, eth, solana, dogecoin, doge, xrp, cardano, litecoin, tether, defi, coingecko, trading at,
    criptomoneda, cryptomonnaie, kryptowährung, krypto, criptomoeda, криптовалюта, биткоин, 加密货币, 比特币, 仮想通貨,
    ビットコイン`.split(/,\s+/),
  access: 'public',
  enabledByDefault: true,
  settings: {
    apiUrl: { label: 'CoinGecko address', default: 'https://api.coingecko.com/api/v3' },
    apiKey: { label: 'CoinGecko demo key', secret: true },
  },
  tools: [
    defineTool({
      name: 'crypto_price',
      description: 'Price of a coin, by name, symbol or id.',
      input: z.object({
        coin: z.string().trim().min(1).max(100),
        currency: z.string().trim().toLowerCase().default('usd'),
      }),
      effect: 'read',
      async run(args, context) {
        const coin = await resolveCoin(args.coin, context);
        // The name of an unranked token is untrusted content, written by its issuer.
        if (coin.market_cap_rank == null) context.markUntrusted();
        const currency = findCurrencyCode(args.currency)?.toLowerCase() ?? args.currency;
        const includeFlags = {
          include_market_cap: true,
          include_24hr_change: true,
          include_last_updated_at: true,
        };
        const prices = await requestCoinGecko(
          '/simple/price',
          z.record(z.string(), z.record(z.string(), z.number().nullable())),
          { ids: coin.id, vs_currencies: currency, ...includeFlags },
          context,
        );
        const quote = prices[coin.id] ?? {};
        if (quote[currency] == null) {
          throw new ConductorError(
            'not-found',
            `${SOURCE} has no price for ${coin.id} in "${args.currency}".`,
            {
              hint: 'Try a currency code such as USD or EUR.',
            },
          );
        }
        const [change, marketCap] = [quote[`${currency}_24h_change`], quote[`${currency}_market_cap`]];
        return {
          ...summarizeCoin(coin),
          price: quote[currency],
          currency: currency.toUpperCase(),
          change24h: change == null ? undefined : `${change.toFixed(2)} %`,
          marketCap: marketCap ? Math.round(marketCap) : undefined,
          asOf: quote.last_updated_at ? new Date(quote.last_updated_at * 1000).toISOString() : undefined,
          source: SOURCE,
        };
      },
    }),
    defineTool({
      name: 'crypto_trending',
      description: 'The coins most searched for in the last day.',
      input: z.object({}),
      effect: 'read',
      outside: true,
      async run(_, context) {
        const { coins } = await requestCoinGecko('/search/trending', trendingSchema, {}, context);
        return {
          coins: coins.map(({ item }) => ({ ...summarizeCoin(item), priceUsd: item.data?.price })),
          source: SOURCE,
        };
      },
    }),
    defineTool({
      name: 'crypto_search',
      description: 'Find coins by part of a name or symbol.',
      input: z.object({ query: z.string().trim().min(1).max(100) }),
      effect: 'read',
      outside: true,
      run: async ({ query }, context) => ({
        coins: (await searchCoins(query, context)).slice(0, 10).map(summarizeCoin),
        source: SOURCE,
      }),
    }),
  ],
};
