import { startLoopbackServer } from './loopback.ts';

const france = { admin1: 'Île-de-France', country: 'France', country_code: 'FR' };
const texas = { admin1: 'Texas', country: 'United States', country_code: 'US' };
const LOCATIONS = [
  { name: 'Paris', latitude: 48.85341, longitude: 2.3488, timezone: 'Europe/Paris', ...france },
  { name: 'Paris', latitude: 33.66094, longitude: -95.55551, timezone: 'America/Chicago', ...texas },
  { name: 'Tokyo', latitude: 35.6895, longitude: 139.69171, timezone: 'Asia/Tokyo', country: 'Japan' },
  {
    name: 'London',
    latitude: 51.50853,
    longitude: -0.12574,
    timezone: 'Europe/London',
    country: 'United Kingdom',
  },
  { name: 'Москва', latitude: 55.75222, longitude: 37.61556, timezone: 'Europe/Moscow', language: 'ru' },
];

function searchLocations({ name = '', language = 'en' }: Record<string, string>) {
  const results = LOCATIONS.filter((location) => (location.language ?? 'en') === language).filter(
    (location) =>
      [location.name, `${location.name}, ${location.country}`].some(
        (candidate) => candidate.toLowerCase() === name.toLowerCase(),
      ),
  );
  return { ...(results.length > 0 && { results }), generationtime_ms: 0.4 };
}

function getVariableValue(variable: string, date: string, isFahrenheit: boolean) {
  if (variable.includes('temperature')) {
    const celsius = variable.endsWith('min') ? 10 : 20;
    return isFahrenheit ? celsius * 1.8 + 32 : celsius;
  }
  if (variable.startsWith('sun')) return `${date}T${variable === 'sunrise' ? '08:44' : '17:04'}`;
  return variable === 'weather_code' ? 61 : 12;
}

function createForecast(query: Record<string, string>) {
  const isFahrenheit = query.temperature_unit === 'fahrenheit';
  const dates = Array.from({ length: Number(query.forecast_days ?? 7) }, (_, day) =>
    new Date(Date.UTC(2027, 0, 2 + day)).toISOString().slice(0, 10),
  );
  const createSection = (variables: string, getValue: (variable: string) => unknown) =>
    Object.fromEntries(variables.split(',').map((variable) => [variable, getValue(variable)]));
  return {
    latitude: Number(query.latitude),
    longitude: Number(query.longitude),
    timezone: LOCATIONS.find((location) => String(location.latitude) === query.latitude)?.timezone ?? 'GMT',
    current: query.current && {
      time: '2027-01-02T15:30',
      interval: 900,
      ...createSection(query.current, (variable) => getVariableValue(variable, '2027-01-02', isFahrenheit)),
    },
    daily: query.daily && {
      time: dates,
      ...createSection(query.daily, (variable) =>
        dates.map((date) => getVariableValue(variable, date, isFahrenheit)),
      ),
    },
  };
}

/** Fakes Open-Meteo's forecast and geocoding services. Every forecast is 20 °C with light rain. */
export async function startFakeOpenMeteo() {
  const server = await startLoopbackServer(({ path, query }) => {
    if (path === '/v1/search') return { json: searchLocations(query) };
    if (path !== '/v1/forecast') return { status: 404, json: { error: true, reason: 'Not Found' } };
    if (Math.abs(Number(query.latitude)) <= 90) return { json: createForecast(query) };
    return { status: 400, json: { error: true, reason: 'Latitude must be in range of -90 to 90°.' } };
  });
  const env = {
    CONDUCTOR_WEATHER_FORECAST_URL: server.url,
    CONDUCTOR_WEATHER_GEOCODING_URL: server.url,
    CONDUCTOR_TIMEZONE_GEOCODING_URL: server.url,
  };
  return { ...server, env };
}
