import { startFakeCoinGecko } from '../../fakes/coingecko.ts';
import { startFakeDns } from '../../fakes/dns.ts';
import { startFakeGitHubAccount } from '../../fakes/github-account.ts';
import { startFakePublicGitHub } from '../../fakes/github-public.ts';
import { startFakeGoogle } from '../../fakes/google/index.ts';
import { startFakeHomebridge } from '../../fakes/homebridge.ts';
import { startLoopbackServer } from '../../fakes/loopback.ts';
import { startFakeN8n } from '../../fakes/n8n.ts';
import { startFakeNotion } from '../../fakes/notion.ts';
import { startFakeOpenMeteo } from '../../fakes/open-meteo.ts';
import { startFakeSlack } from '../../fakes/slack.ts';
import { startFakeSpotify } from '../../fakes/spotify.ts';
import { startFakeVercel } from '../../fakes/vercel.ts';
import { startFakeX } from '../../fakes/x.ts';
import type { BenchmarkFixture } from '../harness/fixture.ts';
import { generateText } from '../harness/timing.ts';
import { startConductor } from './conductor.ts';

export type ConnectedConductor = Awaited<ReturnType<typeof startConnectedConductor>>;

/** Serves cat facts, translations, and HTML pages whose length the `paragraphs` query parameter sets. */
function startFakeSite() {
  return startLoopbackServer(({ path, query }) => {
    if (path === '/fact') return { json: { fact: 'Cats purr.' } };
    if (path === '/get')
      return { json: { responseStatus: 200, responseData: { translatedText: 'Fougère' } } };
    const paragraphs = `<p>${generateText(500)}</p>`.repeat(Number(query.paragraphs ?? 1));
    return {
      headers: { 'content-type': 'text/html' },
      body: `<title>Ferns</title><article>${paragraphs}</article>`,
    };
  });
}

/** Starts Conductor with Slack enabled and a fake service for every plugin. */
export async function startConnectedConductor(fixture: BenchmarkFixture, directory: string) {
  const [slack, site, dns] = await Promise.all([
    startFakeSlack(),
    startFakeSite(),
    startFakeDns([{ name: 'site.test', type: 'A', data: '192.0.2.7' }]),
  ]);
  const services = await Promise.all([
    startFakeCoinGecko(),
    startFakeGitHubAccount(),
    startFakePublicGitHub(),
    startFakeGoogle(),
    startFakeHomebridge(),
    startFakeN8n(),
    startFakeNotion(),
    startFakeOpenMeteo(),
    startFakeSpotify(),
    startFakeVercel(),
    startFakeX(),
  ]);
  const approvals = { dns_lookup: 'trust', url_status: 'trust', web_read: 'trust' };
  const conductor = await startConductor(fixture, directory, {
    ...Object.assign({}, slack.env, ...services.map(({ env }) => env)),
    CONDUCTOR_FUN_CAT_FACT_URL: site.url,
    CONDUCTOR_TRANSLATE_API_URL: site.url,
    CONDUCTOR_NETWORK_DNS_SERVER: dns.address,
    CONDUCTOR_CONFIG: JSON.stringify({ security: { approvals, allowed_hosts: [new URL(site.url).host] } }),
  });
  return {
    ...conductor,
    slack,
    siteUrl: site.url,
    async stop() {
      await conductor.stop();
      for (const fake of [slack, site, dns, ...services]) fake.close();
    },
  };
}
