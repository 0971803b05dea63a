import type { OAuthTokenProvider } from '../../domain/tools/oauth.ts';
import type { Plugin } from '../../domain/tools/plugin.ts';
import { createXClientFactory, getAuthenticatedUser } from './api.ts';
import { createXPostTools } from './posts.ts';
import { createXUserTools } from './users.ts';

export function createXPlugin(tokenProvider: OAuthTokenProvider): Plugin {
  const createClient = createXClientFactory(tokenProvider);
  return {
    name: 'x',
    description: 'Search, read and post on X (Twitter)',
    hints:
      `twitter, tweet, tweets, tweeted, retweet, on x, x.com, post on x, x list, timeline, followers, follower count,
      handle, hashtag, mentions, social media, people saying, going viral, tuit, tuitear, seguidores, tweeter, abonnés,
      twittern, Follower, tuíte, твит, твиттер, подписчики, 推特, 推文, 粉丝, ツイート, ツイッター, フォロワー`.split(
        /,\s+/,
      ),
    access: 'granted',
    enabledByDefault: tokenProvider.hasEnvCredentials('x'),
    settings: { apiUrl: { label: 'Address of the API', default: 'https://api.x.com/2' } },
    tools: [...createXPostTools(createClient), ...createXUserTools(createClient)],
    checkCredentials: async (context) =>
      `Signed in as @${(await getAuthenticatedUser(createClient(context))).username}.`,
  };
}
