import { z } from 'zod';
import { ConductorError } from '../../domain/errors.ts';
import { collectPages, UNLIMITED_RANGE } from '../../domain/tools/pagination.ts';
import { defineTool, type PluginContext, type Tool } from '../../domain/tools/tool.ts';
import { createVercelClient, formatTeamScope, idField, PERSONAL_TEAM, paginationSchema } from './client.ts';

const teamSchema = z.object({ id: z.string(), slug: z.string(), name: z.string().nullish() });
const teamPageSchema = z.object({ teams: z.array(teamSchema), pagination: paginationSchema });
const accountSchema = z.object({ user: z.object({ username: z.string() }) });

async function listTeams(context: PluginContext): Promise<readonly z.infer<typeof teamSchema>[]> {
  const vercel = await createVercelClient(context, PERSONAL_TEAM);
  const { items } = await collectPages(UNLIMITED_RANGE, async (limit, until) => {
    const page = await vercel.send(['/v2/teams'], teamPageSchema, { query: { limit, until } });
    return { items: page.teams, nextCursor: page.pagination?.next };
  });
  return items;
}

/** Resolves a team id, slug or name to the slug, which is readable on a card. */
async function resolveTeamSlug(identifier: string, context: PluginContext): Promise<string> {
  if (identifier === PERSONAL_TEAM) return PERSONAL_TEAM;
  const teams = await listTeams(context);
  const match =
    teams.find(({ id, slug }) => id === identifier || slug === identifier) ??
    teams.find(({ name }) => name?.toLowerCase() === identifier.toLowerCase());
  if (match) return match.slug;
  throw new ConductorError('not-found', `The token has no Vercel team "${identifier}".`, {
    hint: `Choose from: ${[PERSONAL_TEAM, ...teams.map(({ slug }) => slug)].join(', ')}.`,
  });
}

export async function describeAccount(context: PluginContext): Promise<string> {
  const { user } = await (await createVercelClient(context, PERSONAL_TEAM)).send(['/v2/user'], accountSchema);
  const team = await resolveTeamSlug((await createVercelClient(context)).team, context);
  return `Signed in as ${user.username}, ${formatTeamScope({ team })}.`;
}

const getTeamInfoTool = defineTool({
  name: 'vercel_team_info',
  description: 'Show the Vercel account, the team in use and the other teams.',
  input: z.object({}),
  effect: 'read',
  run: async (_, context) => ({ account: await describeAccount(context), teams: await listTeams(context) }),
});

const setTeamTool = defineTool({
  name: 'vercel_set_team',
  description: 'Choose the team for later Vercel calls, by id or slug, or "personal".',
  input: z.object({ teamId: idField }),
  effect: 'change',
  repeatable: true,
  prepare: async ({ teamId }, context) => ({ team: await resolveTeamSlug(teamId, context) }),
  describe: (args) => `Work ${formatTeamScope(args)} from now on`,
  async run(args, context) {
    await context.saveSetting('team', args.team);
    return `Now working ${formatTeamScope(args)}.`;
  },
});

export const teamTools: readonly Tool[] = [getTeamInfoTool, setTeamTool];
