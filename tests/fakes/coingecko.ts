import { startLoopbackServer } from './loopback.ts';

const PRICES: Record<string, number> = { usd: 64_000, eur: 59_000 };

const COINS = [
  { id: 'btc', name: 'Bargain Tin Coin', symbol: 'BTC', market_cap_rank: null },
  { id: 'bitcoin', name: 'Bitcoin', symbol: 'BTC', market_cap_rank: 1 },
  { id: 'bitcoin-cash', name: 'Bitcoin Cash', symbol: 'BCH', market_cap_rank: 19 },
].map((coin) => ({ ...coin, api_symbol: coin.id, thumb: '', large: '' }));

const MARKET_FIGURES = {
  price_btc: '1',
  market_cap: '$1',
  market_cap_btc: '1',
  total_volume: '$1',
  total_volume_btc: '1',
};
const TRENDING = {
  ...COINS[1],
  coin_id: 1,
  small: '',
  slug: 'bitcoin',
  price_btc: 1,
  score: 0,
  data: {
    ...MARKET_FIGURES,
    price: PRICES.usd,
    price_change_percentage_24h: {},
    sparkline: '',
    content: { title: '', description: '' },
  },
};

function getQuote(currency: string) {
  if (!PRICES[currency]) return {};
  return {
    [currency]: PRICES[currency],
    [`${currency}_market_cap`]: 1.2e12,
    [`${currency}_24h_change`]: -1.2345,
    last_updated_at: 1_798_900_000,
  };
}

export async function startFakeCoinGecko() {
  const server = await startLoopbackServer(({ path, query }) => {
    if (path === '/api/v3/search') {
      const coins = COINS.filter(({ name, symbol }) =>
        `${name} ${symbol}`.toLowerCase().includes(query.query!.toLowerCase()),
      );
      return { json: { coins, exchanges: [], icos: [], categories: [], nfts: [] } };
    }
    if (path === '/api/v3/search/trending')
      return { json: { coins: [{ item: TRENDING }], nfts: [], categories: [] } };
    if (path === '/api/v3/simple/price') return { json: { [query.ids!]: getQuote(query.vs_currencies!) } };
    return { status: 404, json: { error: 'Incorrect path' } };
  });
  return { ...server, env: { CONDUCTOR_CRYPTO_API_URL: `${server.url}/api/v3` } };
}
