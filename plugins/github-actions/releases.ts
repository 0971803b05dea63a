import { z } from 'zod';
import { pageRangeFields } from '../../domain/tools/pagination.ts';
import { defineTool, type Tool } from '../../domain/tools/tool.ts';
import {
  createGitHubClient,
  createVerifiedGitHubClient,
  getAuthenticatedLogin,
  paginateGitHub,
  repoFields,
} from './client.ts';
import { appendMarker, findByMarker, stripMarkerAndTruncate } from './idempotency-marker.ts';

function formatReleaseCreated(release: { draft: boolean; tag_name: string; html_url: string }): string {
  return `${release.draft ? 'Drafted' : 'Published'} ${release.tag_name}: ${release.html_url}`;
}

const listReleasesTool = defineTool({
  name: 'gh_releases',
  description: 'List the releases of a repository.',
  input: z.object({ ...repoFields, ...pageRangeFields }),
  effect: 'read',
  outside: true,
  async run({ owner, repo, ...range }, context) {
    const github = await createGitHubClient(context);
    return paginateGitHub(
      range,
      (page) => github.repos.listReleases({ owner, repo, ...page }),
      (releases) =>
        releases.map((release) => ({
          tag: release.tag_name,
          name: release.name,
          draft: release.draft,
          prerelease: release.prerelease,
          publishedAt: release.published_at,
          notes: stripMarkerAndTruncate(release.body, 500),
          url: release.html_url,
        })),
    );
  },
});

const createReleaseTool = defineTool({
  name: 'gh_create_release',
  description: 'Create a release. A new tag is put on target, or on the default branch.',
  input: z.object({
    ...repoFields,
    tag: z.string().min(1),
    target: z.string().regex(/[^.]/).optional(),
    name: z.string().optional(),
    body: z.string().optional(),
    draft: z.boolean().optional(),
    prerelease: z.boolean().optional(),
    generateNotes: z.boolean().optional(),
  }),
  effect: 'deploy',
  async prepare(input, context) {
    const github = await createGitHubClient(context);
    const { owner, repo } = input;
    const ref = input.target ?? (await github.repos.get({ owner, repo })).data.default_branch;
    const { data } = await github.repos.getCommit({ owner, repo, ref, per_page: 1 });
    return { ...input, target: data.sha, account: await getAuthenticatedLogin(github) };
  },
  describe: ({ draft, tag, owner, repo, account, target }) =>
    `${draft ? 'Draft' : 'Publish'} release ${tag} of ${owner}/${repo} as ${account}, tagging commit ${target.slice(0, 7)} if the tag is new`,
  async run({ account, tag, target, generateNotes, body, ...release }, context) {
    const github = await createVerifiedGitHubClient(account, context);
    const { data } = await github.repos.createRelease({
      ...release,
      tag_name: tag,
      target_commitish: target,
      generate_release_notes: generateNotes,
      body: appendMarker(body, context),
    });
    return formatReleaseCreated(data);
  },
  async findExistingResult({ owner, repo }, context) {
    const github = await createGitHubClient(context);
    // A lookup by tag does not return drafts.
    const match = findByMarker(
      (await github.repos.listReleases({ owner, repo, per_page: 100 })).data,
      context,
    );
    return match && formatReleaseCreated(match);
  },
});

export const releaseTools: readonly Tool[] = [listReleasesTool, createReleaseTool];
