import { callModel, requirePeer, runBot, runTool } from './bot.mjs';

const { END, MessagesAnnotation, START, StateGraph } = requirePeer('@langchain/langgraph');
const { PostgresSaver } = requirePeer('@langchain/langgraph-checkpoint-postgres');

const checkpointer = PostgresSaver.fromConnString(process.env.DATABASE_URL);
await checkpointer.setup();

const toWireToolCalls = ({ tool_calls = [] }) =>
  tool_calls.map(({ id, name, args }) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));

const ROLES = { human: 'user', ai: 'assistant', tool: 'tool' };
const toWireMessage = (message) => ({
  role: ROLES[message.type],
  content: message.content,
  tool_call_id: message.tool_call_id,
  tool_calls: message.tool_calls?.length ? toWireToolCalls(message) : undefined,
});

const graph = new StateGraph(MessagesAnnotation)
  .addNode('model', async ({ messages }) => {
    const step = await callModel(messages.map(toWireMessage));
    return { messages: [{ ...step, content: step.content ?? '' }] };
  })
  .addNode('tools', async ({ messages }) => ({
    messages: await Promise.all(toWireToolCalls(messages.at(-1)).map(runTool)),
  }))
  .addEdge(START, 'model')
  .addConditionalEdges('model', ({ messages }) => (messages.at(-1).tool_calls?.length ? 'tools' : END))
  .addEdge('tools', 'model')
  .compile({ checkpointer });

await runBot(async ({ id, chat, userMessage }) => {
  const configurable = { thread_id: process.env.THREAD_SCOPE === 'chat' ? chat : id };
  const { messages } = await graph.invoke({ messages: [userMessage] }, { configurable, durability: 'sync' });
  return messages.at(-1).content;
});
