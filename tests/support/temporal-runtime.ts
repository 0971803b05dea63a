// Temporal allows one runtime per process, and test files share processes, so only this module installs it.
import { installTemporalRuntime } from '../../infrastructure/temporal/runtime.ts';

installTemporalRuntime(console);
