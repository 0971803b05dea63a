import { createHash } from 'node:crypto';
import type { FakeResponse, ReceivedRequest } from '../loopback.ts';

export interface ModelToolCall {
  name: string;
  input: any;
}

export interface RecordedMessage {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  calls?: ModelToolCall[];
  /** The media types of its images and files. */
  attachments?: string[];
}

export interface ParsedModelRequest {
  model: string;
  system: string;
  tools: string[];
  messages: RecordedMessage[];
  /** The number of assistant steps that were sent back with the reasoning that the fake generated. */
  replayedReasoningCount: number;
}

export interface ResponseStep {
  /** The text, split into stream chunks. */
  textChunks: string[];
  calls: ModelToolCall[];
  stop: 'done' | 'length' | 'refusal';
  /** `prompt` includes `cached`. */
  usage: { prompt: number; cached: number; output: number };
}

export type ProviderErrorKind = 'outage' | 'rate-limit' | 'quota' | 'overflow' | 'bad-key' | 'no-model';

/** One vendor's wire format and rules. */
export interface Protocol {
  /** The path of the vendor's documented base URL. */
  basePath: string;
  chatPathPattern: RegExp;
  contentType: string;
  getApiKey(request: ReceivedRequest): string | undefined;
  /** Throws `ProtocolViolationError` for a request that the vendor rejects with status 400. */
  parseRequest(request: ReceivedRequest): ParsedModelRequest;
  /** The last `closingFrameCount` frames terminate the stream; omitting them truncates it. */
  createFrames(step: ResponseStep, request: ReceivedRequest): string[];
  closingFrameCount: number;
  /** An error frame for the middle of a stream. */
  errorFrame: string;
  createErrorResponse(errorKind: ProviderErrorKind): FakeResponse;
  createBadRequest(message: string): FakeResponse;
  /** Handles non-chat requests, such as the model list. */
  handleOtherRequest(request: ReceivedRequest, models: string[]): FakeResponse | undefined;
}

class ProtocolViolationError extends Error {}

export function assertRule(condition: unknown, message: string): asserts condition {
  if (!condition) throw new ProtocolViolationError(message);
}

export function assertOnlyKeys(value: object, allowedKeys: string) {
  for (const key of Object.keys(value))
    assertRule(allowedKeys.split(' ').includes(key), `Unknown field ${key}`);
}

export function assertUnique(values: string[], label: string) {
  assertRule(new Set(values).size === values.length, `${label} must be unique`);
}

export const isObject = (value: unknown) =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const TOOL_NAME_PATTERN = /^[a-zA-Z0-9_-]{1,64}$/;
export const IMAGE_TYPE_PATTERN = /^image\/(png|jpeg|gif|webp)$/;

export const getBearerToken = ({ headers }: ReceivedRequest) => headers.authorization?.replace('Bearer ', '');

export const formatSseEvent = (data: any, includeEventName = false) =>
  `${includeEventName ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`;

export const computeSignature = (...values: unknown[]) =>
  createHash('sha256').update(JSON.stringify(values)).digest('base64');

export const splitInHalf = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

let lastId = 0;
export const createVendorId = (prefix: string) => `${prefix}${String(++lastId).padStart(8, '0')}`;

/** Calls `visit` on `schema` and, recursively, on each subschema. */
export function visitSchemas(schema: any, visit: (schema: any) => void) {
  if (!isObject(schema)) return;
  visit(schema);
  const { properties = {}, $defs = {}, anyOf = [], oneOf = [], allOf = [], items } = schema;
  for (const child of [
    ...Object.values(properties),
    ...Object.values($defs),
    ...anyOf,
    ...oneOf,
    ...allOf,
    items,
  ]) {
    visitSchemas(child, visit);
  }
}

export function assertPlainObjectRoot(schema: any) {
  assertRule(schema?.type === 'object', 'A tool schema must have type "object"');
  assertRule(
    !(schema.anyOf || schema.oneOf || schema.allOf),
    'No oneOf, allOf or anyOf at the top level of a schema',
  );
}

export function assertArraysHaveItems(schema: any) {
  visitSchemas(schema, (subschema) =>
    assertRule(subschema.type !== 'array' || subschema.items, 'array schema missing items'),
  );
}
