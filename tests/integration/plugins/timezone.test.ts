import { expect, test } from 'vitest';
import { startFakeOpenMeteo } from '../../fakes/open-meteo.ts';
import { closeAfterTest } from '../../support/test-server.ts';
import { createToolHarness } from '../../support/tool-harness.ts';

test('follows the time zone database, and rejects ambiguous input', async () => {
  const openMeteo = await closeAfterTest(startFakeOpenMeteo());
  const harness = await createToolHarness({ env: openMeteo.env });
  const convertTime = async (time: string, from: string, to: string) =>
    (await harness.callTool('time_convert', { time, from, to })).result;
  expect(await convertTime('March 20 2024 3pm', 'new york', 'London')).toContain('Wed 2024-03-20 19:00');
  expect(await convertTime('2024-07-01 23:00', 'PST', 'Asia/Kathmandu')).toContain('Tue 2024-07-02 11:45');
  expect(await convertTime('2024-01-01 12:00', 'Sao Paulo', 'GMT+5:30')).toContain('Mon 2024-01-01 20:30');
  expect(await convertTime('2024-03-10 02:30', 'Chicago', 'UTC')).toContain('does not occur');
  expect(await convertTime('2024-11-03 01:30', 'Chicago', 'UTC')).toContain('occurs twice');
  expect(await convertTime('noon', 'Australia', 'UTC')).toContain('several zones');
  expect(await harness.callForJson('time_now', { cities: 'Tokyo, Paris, France' })).toMatchObject([
    { utcOffset: '+09:00' },
    { zone: 'Europe/Paris' },
  ]);
  expect(openMeteo.requests).toEqual([]);
});

test('geocodes any other location, and reports the match', async () => {
  const harness = await createToolHarness({ env: (await closeAfterTest(startFakeOpenMeteo())).env });
  expect(await harness.callForJson('time_now', { cities: 'Tokyo, Paris, Texas, Москва' })).toMatchObject([
    { zone: 'Asia/Tokyo' },
    { zone: 'America/Chicago', readAs: 'Paris, Texas, United States' },
    { zone: 'Europe/Moscow' },
  ]);
  const noon = { time: '2024-07-01 12:00', from: 'Paris Texas', to: 'UTC' };
  expect((await harness.callForJson('time_convert', noon)).to.time).toBe('Mon 2024-07-01 17:00');
  expect((await harness.callTool('time_now', { cities: ['Atlantis'] })).result).toContain('No place called');
});
