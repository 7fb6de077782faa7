import path from 'node:path';
import { visibleLine } from '../common/visible';
import { sectionBreaks, sectionCost, warning } from '../wording/sections';
import * as outline from './outline';
import { print, STDOUT } from './output';
import { existing, type SessionOptions, withEngine } from './session';
import { styleOf } from './style';
import { notice } from './terminal';
import { table, toJson } from './text';

export interface SectionsOptions extends SessionOptions {
  log?: string[];
  json?: boolean;
}

/** Prints what the editor's lenses and warnings show for a file. */
export async function sections(name: string, options: SectionsOptions): Promise<void> {
  const file = existing(name, 'file');
  const workspace = options.workspace ?? (file.startsWith(process.cwd() + path.sep) ? '.' : path.dirname(file));
  const found = await withEngine(options.log ?? [], { ...options, workspace }, async (engine) => ({
    sections: await engine.sections(file),
    warnings: await engine.warnings(file),
    unread: outline.warnings(engine.overview()),
  }));
  if (options.json) {
    const warnings = found.warnings.map((each) => ({ ...each, path: undefined, message: warning(each) }));
    print(toJson({ sections: found.sections, warnings }));
    return;
  }

  const style = styleOf(STDOUT);
  const rows = found.sections.map((section) => {
    const { startLine, endLine } = section;
    const breaks = sectionBreaks(section);
    const place = `${visibleLine(name)}:${startLine}${endLine > startLine ? `-${endLine}` : ''}`;
    return [place, sectionCost(section) + (breaks ? ` · ${style.paint(breaks, 'red')}` : '')];
  });
  const lines = [
    ...(rows.length > 0 ? table(rows, 2) : [`${visibleLine(name)}: no prompt sections`]),
    ...found.warnings.flatMap((each) => notice('warning', `${name}:${each.line}: ${warning(each)}`, style, 'yellow')),
    ...found.unread.flatMap((text) => notice('warning', text, style, 'yellow')),
    ...(options.log ? [] : notice('help', 'Add --log LOG to measure against real requests.', style, 'blue')),
  ];
  print(lines.join('\n'));
}
