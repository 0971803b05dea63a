const CURRENCY_ALIASES: Readonly<Record<string, string>> = {
  $: 'USD',
  us$: 'USD',
  dollar: 'USD',
  '€': 'EUR',
  '£': 'GBP',
  pound: 'GBP',
  sterling: 'GBP',
  'pound sterling': 'GBP',
  '¥': 'JPY',
  yen: 'JPY',
  '₹': 'INR',
  rupee: 'INR',
  yuan: 'CNY',
  rmb: 'CNY',
  franc: 'CHF',
};

/** Returns the ISO 4217 code for a code, a symbol or an English name. */
export function findCurrencyCode(input: string): string | undefined {
  const name = input.trim().toLowerCase();
  const singular = name.replace(/s(?= |$)/, '');
  if (Object.hasOwn(CURRENCY_ALIASES, singular)) return CURRENCY_ALIASES[singular];
  const codes = Intl.supportedValuesOf('currency');
  if (name.length <= 3) return codes.find((code) => code === name.toUpperCase());
  const displayNames = new Intl.DisplayNames('en', { type: 'currency' });
  return codes.find((code) =>
    [name, name.replace(/s$/, '')].includes(displayNames.of(code)?.toLowerCase() ?? ''),
  );
}
