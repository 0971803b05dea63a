import { expect, test } from 'vitest';
import { createToolHarness } from '../../support/tool-harness.ts';

test('converts, compares and matches colours as CSS and WCAG define them', async () => {
  const harness = await createToolHarness();
  for (const color of ['Rebecca Purple', '639', '102, 51, 153', 'hsl(270°, 50%, 40%)']) {
    expect(await harness.callForJson('color_convert', { color })).toMatchObject({
      hex: '#663399',
      hsl: 'hsl(270, 50%, 40%)',
    });
  }
  const getContrastOnWhite = (foreground: string) =>
    harness.callForJson('color_contrast', { foreground, background: 'white' });
  expect((await getContrastOnWhite('black')).ratio).toBe(21);
  expect(await getContrastOnWhite('#777')).toMatchObject({
    ratio: 4.47,
    normalText: { AA: false },
    largeText: { AA: true },
  });
  expect((await getContrastOnWhite('rgba(0,0,0,0)')).ratio).toBe(1);
  expect(await harness.callForJson('color_palette', { base: 'red', type: 'triadic' })).toEqual([
    '#ff0000',
    '#00ff00',
    '#0000ff',
  ]);
  expect((await harness.callTool('color_convert', { color: 'blurple' })).result).toContain('not a colour');
});
