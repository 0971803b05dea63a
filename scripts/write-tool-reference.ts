import { writeFileSync } from 'node:fs';
import { toolReference } from './tool-reference.ts';

writeFileSync('docs/tools.md', toolReference());
