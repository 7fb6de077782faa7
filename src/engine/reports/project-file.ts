import fs from 'node:fs';
import path from 'node:path';
import type { EndpointSettings } from '../../providers/endpoints';
import type { PriceOverride } from '../../providers/prices';

/** The checked-in settings of a project, at the top of its folder. */
export const PROJECT_FILE = 'cacheblame.json';

/** What the project files of the workspace folders say together. */
export interface Project {
  /** Reasons by problem id. */
  accepted: Map<string, string>;
  prices: Record<string, PriceOverride>;
  endpoints: EndpointSettings;
  errors: ProjectFileError[];
}

export interface ProjectFileError {
  file: string;
  /** A whole sentence. */
  message: string;
}

export function emptyProject(): Project {
  return { accepted: new Map(), prices: {}, endpoints: {}, errors: [] };
}

export async function readProject(folders: string[]): Promise<Project> {
  const project = emptyProject();
  for (const file of folders.map((folder) => path.join(folder, PROJECT_FILE))) {
    if (!fs.existsSync(file)) continue;
    try {
      const { accepted, prices, endpoints, errors } = (await import('./project-schema')).checkProject(readJson(file));
      for (const { problem, reason } of accepted) project.accepted.set(problem, reason);
      Object.assign(project.prices, prices);
      Object.assign(project.endpoints, endpoints);
      project.errors.push(...errors.map((message) => ({ file, message })));
    } catch (error) {
      project.errors.push({ file, message: (error as Error).message });
    }
  }
  return project;
}

/** Adds a problem to a folder's project file, or takes it out when there is no reason. Returns the file's path. */
export async function writeAccepted(folder: string, problem: string, reason: string | undefined): Promise<string> {
  const file = path.join(folder, PROJECT_FILE);
  const content = fs.existsSync(file) ? readJson(file) : {};
  const { accepted: earlier, errors } = (await import('./project-schema')).checkProject(content);
  // Writing over a file with a mistake in it could lose what the user meant.
  if (errors.length > 0) throw new Error(errors.join(' '));
  const others = earlier.filter((entry) => entry.problem !== problem);
  const accepted = reason === undefined ? others : [...others, { problem, reason }];
  fs.writeFileSync(file, `${JSON.stringify({ ...(content as object), accepted }, null, 2)}\n`);
  return file;
}

/** Throws an error whose message is a whole sentence. */
export function readJson(file: string): unknown {
  try {
    const bytes = fs.readFileSync(file);
    // Windows PowerShell saves redirected output as UTF-16.
    return JSON.parse(new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') throw new Error('The file does not exist.');
    throw new Error(code ? `The file cannot be read (${code}).` : `The file is not valid JSON: ${message}.`);
  }
}
