import { z } from 'zod';
import { buildUrl } from '../../domain/http/http-client.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { defineTool, type PluginContext } from '../../domain/tools/tool.ts';
import { geocodeLocation, geocodingUrlSetting } from '../shared/geocoding.ts';
import { formatWeatherCode } from './conditions.ts';

const UNIT_SYSTEMS = {
  metric: { query: {}, degrees: '°C', speed: 'km/h', depth: 'mm' },
  imperial: {
    query: { temperature_unit: 'fahrenheit', wind_speed_unit: 'mph', precipitation_unit: 'inch' },
    degrees: '°F',
    speed: 'mph',
    depth: 'in',
  },
};

function normalizeUnitSystem(name: unknown): unknown {
  if (/^\W*(f|fahrenheit|imperial|us)$/i.test(String(name))) return 'imperial';
  return /^\W*(c|celsius|centigrade|metric|si)$/i.test(String(name)) ? 'metric' : name;
}

const locationInputSchema = z.object({
  city: z.string().trim().min(1).max(200).describe('Such as "Paris" or "Paris, Texas"'),
  units: z.preprocess(normalizeUnitSystem, z.enum(['metric', 'imperial'])).default('metric'),
});

// A weather model returns null for a variable that it lacks at a location.
const valueSchema = z.number().nullish();
const valuesSchema = z.array(valueSchema).default([]);
const timesSchema = z.array(z.string().nullable()).default([]);

const currentSchema = z.object({
  time: z.string(),
  weather_code: valueSchema,
  temperature_2m: z.number(),
  apparent_temperature: valueSchema,
  relative_humidity_2m: valueSchema,
  precipitation: valueSchema,
  wind_speed_10m: valueSchema,
});

const dailySchema = z.object({
  time: z.array(z.string()),
  weather_code: valuesSchema,
  temperature_2m_max: valuesSchema,
  temperature_2m_min: valuesSchema,
  precipitation_probability_max: valuesSchema,
  precipitation_sum: valuesSchema,
  wind_speed_10m_max: valuesSchema,
  sunrise: timesSchema,
  sunset: timesSchema,
});

function formatVariableList({ shape }: z.ZodObject): string {
  return Object.keys(shape)
    .filter((name) => name !== 'time')
    .join();
}

function formatMeasurement(value: number | null | undefined, unit: string): string | undefined {
  return value == null ? undefined : `${value} ${unit}`;
}

/** Fetches the weather for `city`. `metadata` identifies the resolved location and time zone. */
async function fetchForecast<T>(
  { city, units }: z.infer<typeof locationInputSchema>,
  query: Record<string, string | number>,
  schema: z.ZodType<T>,
  context: PluginContext,
): Promise<{ metadata: object; response: T }> {
  const { latitude, longitude, ...locationDetails } = await geocodeLocation(city, context);
  const response = await context.http.json(
    buildUrl`${await context.getSetting('forecastUrl')}/v1/forecast`,
    schema.and(z.object({ timezone: z.string().optional() })),
    { query: { latitude, longitude, timezone: 'auto', ...UNIT_SYSTEMS[units].query, ...query } },
  );
  return {
    metadata: { ...locationDetails, timezone: response.timezone, source: 'Open-Meteo.com' },
    response,
  };
}

export const weatherPlugin: Plugin = {
  name: 'weather',
  description: 'Current weather and forecasts',
  hints:
    `weather, forecast, temperature, rain, snow, sunny, cloudy, windy, humidity, storm, fog, frost, umbrella,
    need a jacket, what to wear, how hot, how cold, degrees outside, sunrise, sunset, clima, qué tiempo hace,
    lluvia, llover, pronóstico, météo, pluie, pleuvoir, quel temps, wetter, regen, regnen, previsão do tempo,
    chuva, chover, погода, дождь, прогноз, 天气, 下雨, 气温, 天気, 雨, 気温`.split(/,\s+/),
  access: 'public',
  enabledByDefault: true,
  settings: {
    forecastUrl: { label: 'Open-Meteo forecast address', default: 'https://api.open-meteo.com' },
    geocodingUrl: geocodingUrlSetting,
  },
  tools: [
    defineTool({
      name: 'weather_current',
      description: 'The weather now in a place.',
      input: locationInputSchema,
      effect: 'read',
      async run(args, context) {
        const { metadata, response } = await fetchForecast(
          args,
          { current: formatVariableList(currentSchema) },
          z.object({ current: currentSchema }),
          context,
        );
        const { degrees, speed, depth } = UNIT_SYSTEMS[args.units];
        const current = response.current;
        return {
          ...metadata,
          localTime: current.time,
          conditions: formatWeatherCode(current.weather_code),
          temperature: formatMeasurement(current.temperature_2m, degrees),
          feelsLike: formatMeasurement(current.apparent_temperature, degrees),
          humidity: formatMeasurement(current.relative_humidity_2m, '%'),
          precipitation: formatMeasurement(current.precipitation, depth),
          wind: formatMeasurement(current.wind_speed_10m, speed),
        };
      },
    }),
    defineTool({
      name: 'weather_forecast',
      description: 'Daily forecast from today, with sunrise and sunset.',
      input: locationInputSchema.extend({ days: z.int().min(1).max(16).default(7) }),
      effect: 'read',
      async run(args, context) {
        const query = { daily: formatVariableList(dailySchema), forecast_days: args.days };
        const { metadata, response } = await fetchForecast(
          args,
          query,
          z.object({ daily: dailySchema }),
          context,
        );
        const { degrees, speed, depth } = UNIT_SYSTEMS[args.units];
        const daily = response.daily;
        const days = daily.time.map((date, dayIndex) => ({
          date: `${new Date(date).toUTCString().slice(0, 3)} ${date}`,
          conditions: formatWeatherCode(daily.weather_code[dayIndex]),
          high: formatMeasurement(daily.temperature_2m_max[dayIndex], degrees),
          low: formatMeasurement(daily.temperature_2m_min[dayIndex], degrees),
          precipitationChance: formatMeasurement(daily.precipitation_probability_max[dayIndex], '%'),
          precipitation: formatMeasurement(daily.precipitation_sum[dayIndex], depth),
          wind: formatMeasurement(daily.wind_speed_10m_max[dayIndex], speed),
          sunrise: daily.sunrise[dayIndex]?.slice(11),
          sunset: daily.sunset[dayIndex]?.slice(11),
        }));
        return { ...metadata, days };
      },
    }),
  ],
};
