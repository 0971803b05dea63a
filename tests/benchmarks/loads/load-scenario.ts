import type { BenchmarkFixture } from '../harness/fixture.ts';
import type { Metrics } from '../measures/measure.ts';
import type { Conductor } from '../subjects/conductor.ts';

/** Collects the same metrics at each of `sizes`, in order, on one hub. */
export interface LoadScenario {
  sizes: number[];
  measureSize(size: number, fixture: BenchmarkFixture, conductor: Conductor): Promise<Metrics>;
}
