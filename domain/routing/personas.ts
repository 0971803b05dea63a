/** A role that guides the model and tool selection. It grants no permissions. */
export interface Persona {
  readonly id: string;
  readonly name: string;
  /** One-line description of its purpose. */
  readonly role: string;
  /** Keywords and short phrases that routing matches against. */
  readonly capabilities: readonly string[];
  readonly instructions: string;
  /** Names of the plugins or tools that it prefers. */
  readonly focus: readonly string[];
}

/** The fallback when no other persona matches. */
export const GENERAL_PERSONA: Persona = {
  id: 'general',
  name: 'General',
  role: 'Calendar, mail, notes, reminders, small talk and the rest',
  capabilities: ['schedule', 'organise', 'remind', 'plan'],
  instructions:
    'Act on what is clear, and ask one short question if not. State the dates and times you used.',
  focus: ['gcal', 'gmail', 'memory', 'notes', 'cron'],
};

export const BUILT_IN_PERSONAS: readonly Persona[] = [
  GENERAL_PERSONA,
  {
    id: 'coder',
    name: 'Coder',
    role: 'Code, debugging, git, deploys, the shell and files',
    capabilities: [
      'coding',
      'this code',
      'function',
      'stack trace',
      'debug',
      'review',
      'refactor',
      'test',
      'deploy',
      'git',
      'script',
    ],
    instructions:
      'Read the code, log or error before you propose a fix. Quote exact names and lines, and prefer the smallest change.',
    focus: ['github_actions', 'github', 'vercel', 'system', 'hash', 'text-tools', 'files', 'shell'],
  },
  {
    id: 'social',
    name: 'Social',
    role: 'Posts, chat messages and mail replies',
    capabilities: ['post', 'reply', 'send', 'draft', 'announce'],
    instructions:
      "Write in the person's voice, at the length that suits the place. Read a thread before you answer it, and never guess a recipient.",
    focus: ['x', 'slack', 'telegram', 'gmail'],
  },
  {
    id: 'researcher',
    name: 'Researcher',
    role: 'Searching, reading and summarising',
    capabilities: ['research', 'summarise', 'summarize', 'compare', 'explain', 'sources'],
    instructions:
      'Read a source before you rely on it. Lead with the answer, link the sources, and say what is uncertain.',
    focus: ['web', 'weather', 'translate', 'url-tools', 'network'],
  },
];
