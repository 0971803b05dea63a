import type { ActivityContext } from '../activities/activity-context.ts';
import type { WorkflowNotifier } from '../infrastructure/temporal/workflow-notifier.ts';
import type { ChatPlatforms } from '../interfaces/chat-platforms.ts';
import { createChatService } from '../interfaces/chat-service.ts';
import { createBuiltInPlugins } from '../plugins/index.ts';
import type { AppContext } from '../services/app-context.ts';
import { type CatalogOptions, watchCatalog } from '../services/catalog/watch-catalog.ts';
import { postNoticeOnce } from '../services/conversations/notices.ts';
import { createMemoryService } from '../services/memory/memory-service.ts';
import { startMission } from '../services/missions/lifecycle.ts';
import { getFastModel, listConfiguredModels } from '../services/models/configured-models.ts';
import { createModelCaller } from '../services/models/model-caller.ts';
import { createOAuthTokenProvider } from '../services/oauth/token-provider.ts';
import { createJobService } from '../services/schedules/job-service.ts';
import type { ToolExecutionContext } from '../services/tool-calls/execute-tool-call.ts';
import { createMetaToolService } from '../services/tool-calls/meta-tool-service.ts';

/** Wires the built-in plugins to their dependencies and adds the catalog to `appContext`. */
export function createToolExecutionContext(
  appContext: AppContext,
  options: CatalogOptions & { readonly notifier?: WorkflowNotifier } = {},
): ToolExecutionContext {
  const { notifier } = options;
  const builtIn = createBuiltInPlugins({
    config: appContext.config,
    askModel: createModelCaller(appContext),
    jobs: createJobService(appContext, notifier),
    chats: createChatService(appContext),
    memories: createMemoryService(appContext.db),
    notify: (text, context) => postNoticeOnce(appContext.db, notifier, text, context),
    startMission: (request) => startMission(appContext.db, notifier, request),
    signIns: createOAuthTokenProvider(appContext),
    toolbox: createMetaToolService(appContext, () => getCatalog()),
  });
  const getCatalog = watchCatalog(appContext, builtIn, options);
  return { ...appContext, getCatalog };
}

export function createActivityContext(
  appContext: AppContext,
  {
    platforms,
    ...dependencies
  }: Pick<ActivityContext, 'log' | 'temporal' | 'role'> & { readonly platforms: ChatPlatforms },
): ActivityContext {
  return {
    ...createToolExecutionContext(appContext, { notifier: dependencies.temporal, discoverTools: true }),
    ...dependencies,
    getChannel: (name) => platforms.get(name),
    getModels: () => listConfiguredModels(appContext),
    getFastModel: () => getFastModel(appContext),
  };
}
