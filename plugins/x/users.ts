import { z } from 'zod';
import { ConductorError, toConductorError } from '../../domain/errors.ts';
import { collectPages, UNLIMITED_RANGE } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import type { AuthenticatedApi } from '../shared/authenticated-api.ts';
import { runPreWriteStep } from '../shared/run-pre-write-step.ts';
import {
  createDataSchema,
  createXPageSchema,
  getAuthenticatedUser,
  getUserByUsername,
  usernameField,
  type XClientFactory,
  xIdField,
  xUserSchema,
} from './api.ts';

const PROFILE_FIELDS = { 'user.fields': 'description,public_metrics' };
const LIST_FIELDS = { 'list.fields': 'private,member_count' };

const listSchema = z.object({
  id: z.string(),
  name: z.string(),
  private: z.boolean().optional(),
  member_count: z.number().optional(),
});
const usernamesField = z.array(usernameField).max(20).default([]);
const pageTokenField = z.string().optional();

async function listOwnedLists(api: AuthenticatedApi): Promise<readonly z.infer<typeof listSchema>[]> {
  const { id } = await getAuthenticatedUser(api);
  const result = await collectPages(UNLIMITED_RANGE, async (max_results, pagination_token) => {
    const response = await api(['users', id, 'owned_lists'], createXPageSchema(listSchema), {
      query: { ...LIST_FIELDS, max_results, pagination_token },
    });
    return { items: response.items, nextCursor: response.nextPageToken };
  });
  return result.items;
}

async function findListIdsByName(api: AuthenticatedApi, name: string): Promise<string[]> {
  return (await listOwnedLists(api)).filter((list) => list.name === name).map(({ id }) => id);
}

export function createXUserTools(createClient: XClientFactory): Tool[] {
  return [
    defineTool({
      name: 'x_get_user',
      description: "An X profile by handle or id; with neither, the user's own.",
      input: z.object({ username: usernameField.optional(), userId: xIdField.optional() }),
      effect: 'read',
      outside: true,
      run({ username, userId = 'me' }, context) {
        const api = createClient(context);
        return username
          ? getUserByUsername(api, username, PROFILE_FIELDS)
          : api(['users', userId], createDataSchema(xUserSchema), { query: PROFILE_FIELDS });
      },
    }),
    defineTool({
      name: 'x_followers',
      description: "List the user's followers. X no longer lets apps follow or like.",
      input: z.object({ maxResults: z.int().min(1).max(200).default(20), pageToken: pageTokenField }),
      effect: 'read',
      outside: true,
      async run({ maxResults, pageToken }, context) {
        const api = createClient(context);
        return api(
          ['users', (await getAuthenticatedUser(api)).id, 'followers'],
          createXPageSchema(xUserSchema),
          {
            query: { max_results: maxResults, pagination_token: pageToken },
          },
        );
      },
    }),
    defineTool({
      name: 'x_lists',
      description: "The user's own X lists.",
      input: z.object({}),
      effect: 'read',
      run: (_, context) => listOwnedLists(createClient(context)),
    }),
    defineTool({
      name: 'x_list_create',
      description: 'Create an X list.',
      input: z.object({ name: z.string().trim().min(1).max(25), private: z.boolean().default(true) }),
      effect: 'reach',
      getEffect: (input) => (input.private ? 'add' : 'reach'),
      describe: (input) => `Create the ${input.private ? 'private' : 'public'} list "${input.name}"`,
      async run(json, context) {
        await context.runStepOnce('before', () =>
          runPreWriteStep(findListIdsByName(createClient(context), json.name)),
        );
        return createClient(context)(['lists'], createDataSchema(z.object({ id: z.string() })), { json });
      },
      async findExistingResult({ name }, context) {
        const existingIds = context.getStepResult('before');
        const id =
          Array.isArray(existingIds) &&
          (await findListIdsByName(createClient(context), name)).find(
            (listId) => !existingIds.includes(listId),
          );
        return id ? { id } : undefined;
      },
    }),
    defineTool({
      name: 'x_list_members',
      description: 'Add or remove members of an X list, by handle. With neither, list them.',
      input: z.object({
        listId: xIdField,
        add: usernamesField,
        remove: usernamesField,
        pageToken: pageTokenField,
      }),
      effect: 'reach',
      repeatable: true,
      async prepare({ listId, add, remove, pageToken }, context) {
        const api = createClient(context);
        const resolveUsers = (names: string[]): Promise<{ id: string; username: string }[]> =>
          Promise.all(
            names.map(async (name) => ({ id: (await getUserByUsername(api, name)).id, username: name })),
          );
        const list = await api(['lists', listId], createDataSchema(listSchema), { query: LIST_FIELDS });
        return { list, add: await resolveUsers(add), remove: await resolveUsers(remove), pageToken };
      },
      getEffect: ({ list, add, remove }) =>
        add.length + remove.length === 0 ? 'read' : list.private ? 'change' : 'reach',
      describe({ list, add, remove }) {
        const changes = [
          ...add.map((member) => `add @${member.username}`),
          ...remove.map((member) => `remove @${member.username}`),
        ];
        return `In the ${list.private ? 'private' : 'public'} list "${list.name}": ${changes.join(', ') || 'show the members'}`;
      },
      async run({ list, add, remove, pageToken }, context) {
        const api = createClient(context);
        const membersPath = ['lists', list.id, 'members'];
        if (add.length + remove.length === 0) {
          context.markUntrusted();
          return api(membersPath, createXPageSchema(xUserSchema), {
            query: { max_results: 20, pagination_token: pageToken },
          });
        }
        const membershipSchema = createDataSchema(z.object({ is_member: z.boolean() }));
        const results: string[] = [];
        for (const { id, username } of [...add, ...remove]) {
          const isAddition = results.length < add.length;
          try {
            const { is_member } = await context.runStepOnce(`${results.length}`, () =>
              isAddition
                ? api(membersPath, membershipSchema, { json: { user_id: id } })
                : api([...membersPath, id], membershipSchema, { method: 'DELETE' }),
            );
            results.push(`@${username} is ${is_member ? 'in' : 'not in'} the list.`);
          } catch (error) {
            const conductorError = toConductorError(error);
            throw new ConductorError(
              conductorError.code,
              [...results, `Stopped at @${username}.`, conductorError.message].join(' '),
              conductorError,
            );
          }
        }
        return results.join(' ');
      },
    }),
  ];
}
