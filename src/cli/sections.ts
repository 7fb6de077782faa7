import fs from 'node:fs';
import path from 'node:path';
import { visibleLine } from '../common/visible';
import { sectionBreaks, sectionCost, warning } from '../wording/sections';
import type { Section, Warning } from '../engine/api';
import { Failure } from './failure';
import * as outline from './outline';
import { print, STDOUT, toJson } from './output';
import { existing, type SessionOptions, shortPath, withEngine } from './session';
import { styleOf } from './style';
import { notice } from './terminal';
import { fold, table } from './text';

export interface SectionsOptions extends SessionOptions {
  log?: string[];
  json?: boolean;
  failOnWarning?: boolean;
}

interface FileReport {
  file: string;
  sections: Section[];
  warnings: Warning[];
}

/** Prints what the editor's lenses and warnings show for some files and folders. Returns the exit code. */
export async function sections(names: string[], options: SectionsOptions): Promise<number> {
  const isFolder = (name: string) => fs.statSync(name, { throwIfNoEntry: false })?.isDirectory() === true;
  const paths = names.map((name) => existing(name, isFolder(name) ? 'folder' : 'file'));
  const workspace = options.workspace ?? folderAround(paths.map((one) => (isFolder(one) ? one : path.dirname(one))));
  const { files, unread } = await withEngine(options.log ?? [], { ...options, workspace }, async (engine) => {
    const files = new Map<string, FileReport>();
    for (const given of paths) {
      const found = isFolder(given) ? await engine.sourceFiles(given) : [given];
      // A build must not pass on a folder in which nothing was checked.
      if (found.length === 0) throw new Failure(`${shortPath(given)} has no source file of the workspace ${workspace}`);
      for (const file of found) {
        files.set(file, {
          file: shortPath(file),
          sections: await engine.sections(file),
          warnings: await engine.warnings(file),
        });
      }
    }
    return { files: [...files.values()], unread: outline.warnings(engine.overview()) };
  });
  print(options.json ? asJson(files) : asText(files, names, unread, options));
  return options.failOnWarning && files.some(({ warnings }) => warnings.length > 0) ? 1 : 0;
}

/** The current folder if it holds all these folders, and else the nearest one that does. */
function folderAround(folders: string[]): string {
  const holdsAll = (outer: string) =>
    folders.every((folder) => path.join(folder, path.sep).startsWith(path.join(outer, path.sep)));
  let outer = holdsAll(process.cwd()) ? process.cwd() : folders[0]!;
  while (!holdsAll(outer) && path.dirname(outer) !== outer) outer = path.dirname(outer);
  return outer;
}

function asJson(files: FileReport[]): string {
  return toJson({
    sections: files.flatMap(({ file, sections }) => sections.map((section) => ({ file, ...section }))),
    warnings: files.flatMap(({ warnings }) =>
      warnings.map((each) => ({ ...each, path: undefined, message: warning(each) })),
    ),
  });
}

function asText(files: FileReport[], names: string[], unread: string[], options: SectionsOptions): string {
  const style = styleOf(STDOUT);
  const rows = files.flatMap(({ file, sections }) =>
    sections.map((section) => {
      const { startLine, endLine } = section;
      const breaks = sectionBreaks(section);
      const place = `${visibleLine(file)}:${startLine}${endLine > startLine ? `-${endLine}` : ''}`;
      return [place, sectionCost(section) + (breaks ? ` · ${style.paint(breaks, 'red')}` : '')];
    }),
  );
  const warnings = files.flatMap(({ file, warnings }) =>
    warnings.map((each) => `${visibleLine(file)}:${each.line}: ${warning(each)}`),
  );
  return [
    ...(rows.length > 0
      ? table(rows, 2).flatMap((line) => fold(line, style.edge))
      : [`${visibleLine(names.join(', '))}: no prompt sections`]),
    ...[...warnings, ...unread].flatMap((text) => notice('warning', text, style, 'yellow')),
    ...(options.log ? [] : notice('help', 'Add --log LOG to measure against real requests.', style, 'blue')),
  ].join('\n');
}
