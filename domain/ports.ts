import type { Settings } from './settings/settings.ts';

export interface Config {
  readonly homeDirectory: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Returns config.json with environment overrides. The object is cached until the file changes. */
  getSettings(): Settings;
  /** The settings at process start. */
  readonly initialSettings: Settings;
  get(path: string): unknown;
  /** Validates `value` and writes the file atomically. `undefined` removes the key. */
  set(path: string, value: unknown): void;
}

/** Secrets by dotted name, such as `telegram.token`. Environment variables override stored values. */
export interface SecretStore {
  get(name: string): Promise<string | undefined>;
  /** Returns the stored value, ignoring the environment. */
  getStored(name: string): Promise<string | undefined>;
  set(name: string, value: string): Promise<void>;
  delete(name: string): Promise<void>;
  /** Redacts from `text` every secret value known to this process. */
  redact(text: string): string;
}

export interface Logger {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}
