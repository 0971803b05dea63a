import { proxyActivities } from '@temporalio/workflow';
import { runAgentLoop } from './agent-loop.mjs';

export const turn = (userMessage) =>
  runAgentLoop(proxyActivities({ startToCloseTimeout: '1 minute' }), userMessage);
