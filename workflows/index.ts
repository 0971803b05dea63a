export { backgroundRun, proactiveCycle } from './background-run.ts';
export { conversation } from './conversation.ts';
export { mission } from './mission.ts';
export { scheduledTask } from './scheduled-task.ts';
export { approval, toolCall } from './tool-call.ts';
