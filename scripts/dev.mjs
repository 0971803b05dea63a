// Entry point of `npm run dev`, which restarts it whenever a source file changes.
await import('./prepare.mjs');
process.argv.push('start');
await import('../dist/workers/conductor.js');
