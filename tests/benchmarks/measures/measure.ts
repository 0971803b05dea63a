import type { BenchmarkFixture } from '../harness/fixture.ts';
import type { Conductor } from '../subjects/conductor.ts';
import type { BenchmarkSubject } from '../subjects/subject.ts';

/** Values by label. Each label includes the unit. */
export type Metrics = Record<string, number>;

export type Measure<S = BenchmarkSubject> = (fixture: BenchmarkFixture, subject: S) => Promise<Metrics>;

export const isConductor = (subject: BenchmarkSubject): subject is Conductor => 'getHistoryBytes' in subject;
