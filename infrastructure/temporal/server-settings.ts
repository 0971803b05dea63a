/**
 * `synchronous=FULL` makes acknowledged signals durable. The exclusive lock prevents two servers from sharing
 * the file.
 */
export const TEMPORAL_SQLITE_PRAGMAS = ['journal_mode=WAL', 'synchronous=FULL', 'locking_mode=EXCLUSIVE'];

/** With the defaults, the server adds 50 ms to every transition between a workflow and an activity. */
const LATENCY_CONFIG = {
  'history.transferProcessorMaxPollRPS': 2000,
  'system.enableActivityEagerExecution': true,
  'matching.numTaskqueueWritePartitions': 1,
  'matching.numTaskqueueReadPartitions': 1,
  'history.timerProcessorMaxTimeShift': '100ms',
};

/** The default caches and pools are sized for a cluster and keep growing for thousands of turns. */
const MEMORY_CONFIG = {
  // Caches the state of both open and closed executions.
  'history.cacheTTL': '3m',
  'history.cacheBackgroundEvict': { Enabled: true },
  // Used only for cross-cluster replication.
  'history.xdcCacheMaxSizeBytes': 65_536,
  'history.eventsCacheMaxSizeBytes': 65_536,
  'history.timerProcessorSchedulerWorkerCount': 64,
  'history.transferProcessorSchedulerWorkerCount': 64,
  'history.visibilityProcessorSchedulerWorkerCount': 64,
};

const SECURITY_CONFIG = {
  // The HTTP API is unauthenticated and would accept requests from any web page.
  'frontend.httpAllowedHosts': ['disabled.invalid'],
  'frontend.enableServerVersionCheck': false,
};

export const TEMPORAL_DYNAMIC_CONFIG = { ...LATENCY_CONFIG, ...MEMORY_CONFIG, ...SECURITY_CONFIG };
