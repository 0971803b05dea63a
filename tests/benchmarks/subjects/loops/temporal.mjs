import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import { callModel, runBot, runTool } from './bot.mjs';

const { TEMPORAL_ADDRESS: address } = process.env;
const taskQueue = 'loop';
const client = new Client({ connection: await Connection.connect({ address, connectTimeout: '1 minute' }) });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  workflowsPath: fileURLToPath(new URL('temporal-workflow.mjs', import.meta.url)),
  activities: { callModel, runTool },
});
await worker.runUntil(
  runBot(({ id, userMessage }) =>
    client.workflow.execute('turn', { taskQueue, workflowId: id, args: [userMessage] }),
  ),
);
