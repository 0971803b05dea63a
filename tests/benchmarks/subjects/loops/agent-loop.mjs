export async function runAgentLoop({ callModel, runTool }, userMessage) {
  const messages = [userMessage];
  for (let round = 0; round < 15; round++) {
    const step = await callModel(messages);
    if (!step.tool_calls?.length) return step.content;
    messages.push(step);
    for (const call of step.tool_calls) messages.push(await runTool(call));
  }
  throw new Error('The model returned no final reply in 15 rounds.');
}
