import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Task } from '../harness/fixture.ts';
import { getProcessUsage } from '../harness/process-tree.ts';
import {
  computeMedian,
  createRange,
  generateText,
  measureDuration,
  measureDurations,
} from '../harness/timing.ts';
import type { LoadScenario } from './load-scenario.ts';

/** Each size multiplies a 1,000-character message, a 5,000-character result, and 100 notes. */
export const sizesLoad: LoadScenario = {
  sizes: [1, 10, 100],
  async measureSize(multiplier, fixture, conductor) {
    const measureMedianTurnMs = async (task: Task) =>
      computeMedian(await measureDurations(9, () => fixture.runTask(conductor.createChat(), task)));
    const createToolTask = (name: string, input: object): Task => ({
      calls: [{ name, input }],
      resultPattern: /ferns/,
    });
    const path = join(conductor.filesDirectory, 'long.txt');
    writeFileSync(path, generateText(5000 * multiplier));
    const notesDirectory = join(conductor.env.CONDUCTOR_HOME, 'notes');
    mkdirSync(notesDirectory, { recursive: true });
    for (const index of createRange(100 * multiplier))
      writeFileSync(join(notesDirectory, `note-${index}.md`), `# Note ${index}\n\n${generateText(1000)}`);
    const searchTask = createToolTask('notes_search', { query: 'ferns' });
    return {
      'Long message, ms': await measureMedianTurnMs({ text: generateText(1000 * multiplier) }),
      'Long result, ms': await measureMedianTurnMs(createToolTask('files_read', { path })),
      'First search of the notes, ms': (await fixture.runTask(conductor.createChat(), searchTask)).ms,
      'Later ones, ms': await measureMedianTurnMs(searchTask),
      'Refusing a message past the limit, ms': await measureDuration(() =>
        fixture.sendAndWaitForText(conductor.createChat(), generateText(200_001), /over the limit/),
      ),
      'Memory, MiB': getProcessUsage(conductor.getPids()).mib,
    };
  },
};
