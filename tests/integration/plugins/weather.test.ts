import { expect, onTestFinished, test } from 'vitest';
import { startFakeOpenMeteo } from '../../fakes/open-meteo.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

async function createFixture() {
  const service = await startFakeOpenMeteo();
  onTestFinished(service.close);
  return { service, harness: await createToolHarness({ env: service.env }) };
}

test('current weather includes units, the time zone and other matching locations', async () => {
  const { harness } = await createFixture();
  expect(await harness.callForJson('weather_current', { city: 'paris' })).toMatchObject({
    place: 'Paris, Île-de-France, France',
    otherMatches: ['Paris, Texas, United States'],
    timezone: 'Europe/Paris',
    conditions: 'light rain',
    temperature: '20 °C',
    wind: '12 km/h',
  });
});

test('a location is resolved from any common format', async () => {
  const { harness } = await createFixture();
  for (const [city, timezone] of [
    ['Paris, Texas', 'America/Chicago'],
    ['Paris Texas', 'America/Chicago'],
    ['Paris, Texas, U.S.A.', 'America/Chicago'],
    ['Paris, ile de france', 'Europe/Paris'],
    ['Москва', 'Europe/Moscow'],
    ['35.6895, 139.69171', 'Asia/Tokyo'],
  ]) {
    expect(await harness.callForJson('weather_current', { city }), city).toMatchObject({ timezone });
  }
});

test('a city that is not in the given region is not matched in another', async () => {
  const { harness } = await createFixture();
  const call = await harness.callTool('weather_current', { city: 'Paris, Japan' });
  expect(call).toMatchObject({ status: 'failed', result: expect.stringContaining('No place called') });
});

test('a forecast names each weekday, in the requested units', async () => {
  const { harness } = await createFixture();
  const { days } = await harness.callForJson('weather_forecast', { city: 'Tokyo', days: 2, units: '°F' });
  expect(days).toMatchObject([
    { date: 'Sat 2027-01-02', high: '68 °F', low: '50 °F', precipitationChance: '12 %', sunset: '17:04' },
    { date: 'Sun 2027-01-03' },
  ]);
});

test('a connection failure is retried, then reported', async () => {
  const { harness, service } = await createFixture();
  service.close();
  const call = await harness.callTool('weather_current', { city: 'Paris' });
  expect(call).toMatchObject({ status: 'failed', result: expect.stringContaining('Could not connect') });
  expect(harness.retriedErrors).toHaveLength(3);
});
