import { runAgentLoop } from './agent-loop.mjs';
import { callModel, requirePeer, runBot, runTool } from './bot.mjs';

const { DBOS } = requirePeer('@dbos-inc/dbos-sdk');
const steps = {
  callModel: DBOS.registerStep(callModel, { name: 'callModel' }),
  runTool: DBOS.registerStep(runTool, { name: 'runTool' }),
};
const runTurn = DBOS.registerWorkflow((userMessage) => runAgentLoop(steps, userMessage), { name: 'turn' });

DBOS.setConfig({ name: 'loop', systemDatabaseUrl: process.env.DATABASE_URL, runAdminServer: false });
await DBOS.launch();
await runBot(({ userMessage }) => runTurn(userMessage));
