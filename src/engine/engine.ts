import type { Engine, EngineEvents } from './api';

export function createEngine(_events: EngineEvents): Promise<Engine> {
  return Promise.reject(new Error('The engine is not built yet.'));
}
