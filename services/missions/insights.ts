import type { MissionInsight, MissionRequest } from '../../domain/missions/mission.ts';
import type { Db } from '../../store/database.ts';
import { listScoredMissions, listTrustedCommitSummaries } from '../../store/missions.ts';

const MAX_CANDIDATE_MISSIONS = 200;
const MAX_RELATED_MISSIONS = 3;
const MAX_COMMITS_PER_MISSION = 2;
const MIN_SIMILARITY = 0.25;

function extractKeywords(text: string): Set<string> {
  const segments = [...new Intl.Segmenter(undefined, { granularity: 'word' }).segment(text.toLowerCase())];
  return new Set(
    segments
      .map(({ segment }) => segment)
      .filter((word) => /[\p{L}\p{N}]{4}|[^\p{sc=Latn}\P{L}]/u.test(word)),
  );
}

/**
 * Returns insights from the person's similar missions. Excludes untrusted content and, in a group, missions
 * from other conversations.
 */
export async function findMissionInsights(
  db: Db,
  { personId, objective, origin }: MissionRequest,
): Promise<MissionInsight[]> {
  const replyTo = origin.audience === 'group' ? origin.conversationId : undefined;
  const candidates = await listScoredMissions(db, { personId, replyTo }, MAX_CANDIDATE_MISSIONS);
  const keywords = extractKeywords(objective);
  const related = candidates
    .map((mission) => {
      const candidateKeywords = [...extractKeywords(mission.objective)];
      const sharedCount = candidateKeywords.filter((word) => keywords.has(word)).length;
      return {
        ...mission,
        overlap: sharedCount / (candidateKeywords.length + keywords.size - sharedCount || 1),
      };
    })
    .filter(({ overlap }) => overlap >= MIN_SIMILARITY)
    .sort((a, b) => b.overlap - a.overlap)
    .slice(0, MAX_RELATED_MISSIONS);

  const insights: MissionInsight[] = [];
  for (const { id: missionId, status, score, recommendations } of related) {
    const summaries = await listTrustedCommitSummaries(db, missionId, MAX_COMMITS_PER_MISSION);
    const texts: string[] = [
      `A mission like this one ended as ${status}, with a score of ${score}.`,
      ...recommendations,
      ...summaries.map((summary) => `It found: ${JSON.stringify(summary.slice(0, 300))}`),
    ];
    insights.push(
      ...texts
        .filter((text) => !insights.some((insight) => insight.text === text))
        .map((text) => ({ missionId, text })),
    );
  }
  return insights;
}
