import type { Workspace } from '../source/workspace';
import type { Section } from './api';
import type { Traffic } from './traffic';

/** The prompt sections of a file, in line order. */
export async function sectionsOf(_workspace: Workspace, _traffic: Traffic, _path: string): Promise<Section[]> {
  return [];
}
