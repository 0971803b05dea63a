import type { Plugin } from '../../domain/tools/plugin.ts';
import { deploymentTools } from './deployments.ts';
import { domainTools } from './domains.ts';
import { variableTools } from './environment-variables.ts';
import { projectTools } from './projects.ts';
import { describeAccount, teamTools } from './teams.ts';

export const vercelPlugin: Plugin = {
  name: 'vercel',
  description: 'Vercel projects, deployments, build logs, environment variables and domains',
  hints:
    `vercel, deploy, deployment, redeploy, production, prod, preview, staging, go live, is it live, ship it,
    roll back, build log, site, hosting, frontend, next.js, env var, environment variable, custom domain,
    switch team, despliegue, desplegar, variable de entorno, déploiement, déployer, bereitstellung,
    umgebungsvariable, implantação, implantar, деплой, развернуть, переменная окружения, 部署, 上线, 环境变量,
    デプロイ, 本番, 環境変数`.split(/,\s+/),
  access: 'granted',
  enabledByDefault: false,
  settings: {
    token: { label: 'Vercel access token', secret: true, required: true },
    team: { label: 'Vercel team, by slug or id' },
    apiUrl: { label: 'Vercel API address', default: 'https://api.vercel.com' },
  },
  tools: [...deploymentTools, ...projectTools, ...variableTools, ...domainTools, ...teamTools],
  checkCredentials: describeAccount,
};
