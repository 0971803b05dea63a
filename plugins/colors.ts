import type { Rgb } from 'culori';
import { z } from 'zod';
import { ConductorError } from '../domain/errors.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { defineTool } from '../domain/tools/tool.ts';

const HUE_OFFSETS = {
  complementary: [0, 180],
  analogous: [-30, 0, 30],
  triadic: [0, 120, 240],
  tetradic: [0, 90, 180, 270],
  'split-complementary': [0, 150, 210],
};

const colorSchema = z.string().trim().max(100);
const roundToDigits = (value = 0, digits = 1): number => Number(value.toFixed(digits));

async function parseColor(input: string): Promise<Rgb> {
  const { parse, rgb, clampRgb } = await import('culori');
  const text = input.toLowerCase().replace(/;$|°/g, '').replace(/^0x/, '#').replace(/\s+\(/, '(');
  const channels = /^\(?(\d+)[,\s]+(\d+)[,\s]+(\d+)\)?$/.exec(text)?.slice(1);
  const parsed = parse(channels ? `rgb(${channels.join(' ')})` : text) ?? parse(text.replace(/[\s-]/g, ''));
  if (parsed) return clampRgb(rgb(parsed));
  throw new ConductorError('invalid', `"${input}" is not a colour.`, {
    hint: 'Use a CSS name, #ff8800, rgb(255, 136, 0) or hsl(32, 100%, 50%).',
  });
}

export const colorsPlugin: Plugin = {
  name: 'colors',
  description: 'Colour conversion, contrast and palettes',
  hints: [
    'color',
    'colour',
    'hex',
    'rgb',
    'hsl',
    'oklch',
    'palette',
    'color scheme',
    'contrast',
    'wcag',
    'readable on',
    'complementary',
    'shades',
    'hue',
    'goes with',
    'paleta',
    'contraste',
    'couleur',
    'farbe',
    'kontrast',
    'cor',
    'цвет',
    'палитра',
    '颜色',
    '配色',
    'カラー',
  ],
  access: 'public',
  enabledByDefault: true,
  tools: [
    defineTool({
      name: 'color_convert',
      description: 'A colour as hex, RGB, HSL and OKLCH, within sRGB.',
      input: z.object({ color: colorSchema }),
      effect: 'pure',
      async run(args) {
        const { formatHex, formatHex8, formatRgb, formatHsl, oklch } = await import('culori');
        const value = await parseColor(args.color);
        const { l, c, h, alpha = 1 } = oklch(value);
        return {
          hex: alpha < 1 ? formatHex8(value) : formatHex(value),
          rgb: formatRgb(value),
          hsl: formatHsl(value),
          oklch: `oklch(${roundToDigits(l, 3)} ${roundToDigits(c, 3)} ${roundToDigits(h)}${alpha < 1 ? ` / ${roundToDigits(alpha, 2)}` : ''})`,
        };
      },
    }),
    defineTool({
      name: 'color_contrast',
      description: 'WCAG 2 contrast ratio of text on a background, and the levels it passes.',
      input: z.object({ foreground: colorSchema, background: colorSchema }),
      effect: 'pure',
      async run(args) {
        const { blend, wcagContrast } = await import('culori');
        const background = await parseColor(args.background);
        if ((background.alpha ?? 1) < 1)
          throw new ConductorError('invalid', 'The background must be opaque.');
        const ratio = wcagContrast(blend([background, await parseColor(args.foreground)]), background);
        return {
          // WCAG forbids rounding up to a threshold.
          ratio: Math.floor(ratio * 100 + 1e-9) / 100,
          normalText: { AA: ratio >= 4.5, AAA: ratio >= 7 },
          largeText: { AA: ratio >= 3, AAA: ratio >= 4.5 },
        };
      },
    }),
    defineTool({
      name: 'color_palette',
      description: 'Hex colours that go with a base colour.',
      input: z.object({
        base: colorSchema,
        type: z
          .enum(['complementary', 'analogous', 'triadic', 'tetradic', 'split-complementary', 'monochromatic'])
          .default('analogous'),
      }),
      effect: 'pure',
      async run({ base, type }) {
        const { formatHex, hsl } = await import('culori');
        const value = hsl(await parseColor(base));
        return type === 'monochromatic'
          ? [0.9, 0.7, 0.5, 0.3, 0.15].map((l) => formatHex({ ...value, l }))
          : HUE_OFFSETS[type].map((hueOffset) => formatHex({ ...value, h: (value.h ?? 0) + hueOffset }));
      },
    }),
  ],
};
