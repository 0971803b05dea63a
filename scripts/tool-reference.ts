import { isRiskyEffect } from '../domain/policy/policy.ts';
import type { Plugin } from '../domain/tools/plugin.ts';
import { getToolJsonSchema, type Tool } from '../domain/tools/tool.ts';
import { createBuiltInPlugins, type PluginPorts } from '../plugins/index.ts';

const ACCESS_LABELS = {
  public: 'everyone admitted',
  personal: 'everyone admitted, each on their own data',
  granted: 'the owner, and members by grant',
  owner: 'the owner alone',
};

function formatToolRow(tool: Tool): string {
  const { properties = {}, required = [] } = getToolJsonSchema(tool) as {
    properties?: object;
    required?: string[];
  };
  const parameters = Object.keys(properties).map(
    (name) => `\`${name}${required.includes(name) ? '*' : ''}\``,
  );
  const approvalLabel = isRiskyEffect(tool.effect) ? (tool.getEffect ? 'Some calls' : 'Yes') : '';
  return `| \`${tool.name}\` | ${parameters.join(', ')} | ${tool.description.replaceAll('|', '\\|')} | ${approvalLabel} |`;
}

function formatPluginSection(plugin: Plugin): string {
  const enableCondition = plugin.enableSetting ? `\`${plugin.enableSetting.path}\` is true` : 'enabled';
  return `## ${plugin.name}

${plugin.description.replace(/\.$/, '')}. ${plugin.enabledByDefault ? 'On by default' : `Off until ${enableCondition}`}. For ${ACCESS_LABELS[plugin.access]}.

| Tool | Parameters | What it does | Asks first |
|---|---|---|---|
${plugin.tools.map(formatToolRow).join('\n')}
`;
}

/** Renders the Markdown of docs/tools.md. */
export function toolReference(): string {
  // Plugins access the other ports only during a tool call.
  const ports = { signIns: { hasEnvCredentials: () => false } } as unknown as PluginPorts;
  const plugins = createBuiltInPlugins(ports).toSorted((a, b) => a.name.localeCompare(b.name, 'en'));
  const publicPlugins = plugins.filter(({ internal }) => !internal);
  const internalLinks = plugins.filter(({ internal }) => internal).map(({ name }) => `[${name}](#${name})`);
  return `# Tools

${publicPlugins.length} plugins with ${publicPlugins.flatMap((plugin) => plugin.tools).length} tools, and the model's own under ${internalLinks.join(' and ')}. \`npm run docs:tools\` writes this page from the registry.

\`*\` marks a required parameter. "Asks first" is the default; more calls ask while outside text, such as mail or a web page, is in the request.

${plugins.map(formatPluginSection).join('\n')}`;
}
