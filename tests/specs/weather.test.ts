import { expect, onTestFinished, test } from 'vitest';
import { startFakeOpenMeteo } from '../fakes/open-meteo.ts';
import { createToolHarness } from '../support/tool-harness.ts';
import { findSpecViolations } from './spec-violations.ts';

test("weather and its fake conform to Open-Meteo's spec", async () => {
  const service = await startFakeOpenMeteo();
  onTestFinished(service.close);
  const harness = await createToolHarness({ env: service.env });
  await harness.callForText('weather_current', { city: 'Paris' });
  await harness.callForText('weather_forecast', { city: 'Tokyo', units: 'imperial', days: 16 });
  await harness.callTool('weather_current', { city: '95, 0' });
  // The spec does not cover geocoding.
  const forecasts = service.requests.filter(({ path }) => path !== '/v1/search');
  expect(await findSpecViolations('open-meteo-forecast.openapi.yml', forecasts)).toEqual([]);
});
