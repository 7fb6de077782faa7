/** Tells places with the same text apart, by how much of the rest of the request their surroundings explain. */

import { identifiersOf } from '../../text/names';
import { Haystack } from '../../align/haystack';
import { isDecoy, stepsUp } from '../../files/roles';
import { filesWith } from '../../files/search';
import { enclosing, functionName } from '../../languages/syntax';
import { bitsOf, contains } from '../../text/flat';
import { textOf } from '../../text/template';
import type { BlameQuery } from '../../types';
import type { FileSnapshot } from '../../files/snapshot';
import type { Ranked } from './candidate';

/** The most, in bits, that one kind of evidence can count. */
const MAX_BITS = 12;
const MAX_LINES = 100;

/** For each rival, the bits by which the evidence leaves it behind the best: zero or less. */
export function supportOf(rivals: Ranked[], query: BlameQuery, snapshot: FileSnapshot): number[] {
  // Text that the rivals have themselves says nothing new.
  const own = new Haystack(rivals.map(({ template }) => textOf(template.parts)).join('\0'));
  const text = query.texts
    .filter(({ tier, role }, i) => tier !== 'messages' || (role !== 'assistant' && role !== 'tool' && i < 400))
    .map((one) => one.text)
    .join('\0')
    .slice(0, 400_000);
  const prompt = new Haystack(text);
  const isOneFile = new Set(rivals.map(({ document }) => document)).size === 1;
  const lines = isOneFile
    ? []
    : text.split(/[\n\0]+/).filter((line) => bitsOf(line.slice(0, 20)) >= 50 && !own.holds(line.slice(0, 24)));
  const step = Math.ceil(lines.length / MAX_LINES);
  const holders = [...lines.filter((_, i) => i % step === 0), isOneFile ? '' : (query.model ?? '')]
    .map((line) => filesWith(snapshot, line, 40).filter(({ role }) => !isDecoy(role)))
    .filter((files) => files.length > 0 && files.length < 50);

  const supports = rivals.map((rival) => {
    const distances = holders.map((files) =>
      Math.min(3, ...files.map(({ file }) => stepsUp(rival.document.file, file))),
    );
    return [
      ...byNeighbours(rival, prompt, own),
      -2 * distances.reduce((a, b) => a + b, 0),
      byUse(rival, query, snapshot),
    ];
  });
  const best = supports[0]!.map((_, kind) => Math.max(...supports.map((support) => support[kind]!)));
  return supports.map((support) =>
    support.reduce((sum, bits, kind) => sum - Math.min(MAX_BITS, best[kind]! - bits), 0),
  );
}

/** How much the other strings of its function, and of its file, are in the prompt. */
function byNeighbours({ document, template }: Ranked, prompt: Haystack, own: Haystack): number[] {
  const scope = template.node && enclosing(template.node, 'function');
  let [inScope, inFile] = [0, 0];
  for (const other of document.outline.templates) {
    if (other === template || own.sample(other).found > 0) continue;
    const { found, absent } = prompt.sample(other);
    const isSibling = other.names.length > 1 && other.names.slice(1).join() === template.names.slice(1).join();
    if (scope ? contains(scope, other) : isSibling) inScope += found - absent / 2;
    if (found > absent) inFile += found;
  }
  return [inScope / 8, inFile / 30];
}

/** What its name, and the code that uses that name, suggest. */
function byUse({ document, template, outer }: Ranked, query: BlameQuery, snapshot: FileSnapshot): number {
  const scope = template.node && enclosing(template.node, 'function');
  const name = (scope ? functionName(scope, document.text) : template.names[0]) ?? '';
  const names = [...template.names, name].join(' ');
  const around = outer?.part.kind === 'hole' ? identifiersOf(outer.document.slice(outer.part.value ?? outer.part)) : [];
  const isUsed =
    document.text.indexOf(name) !== document.text.lastIndexOf(name) ||
    filesWith(snapshot, name).some(({ path, role }) => path !== document.path && !isDecoy(role));
  const changed = query.texts.find(({ path }) => path === query.path);
  const isSystem = changed && (changed.tier === 'system' || changed.role === 'system');
  return (
    (around.includes(name) || template.names.some((one) => around.includes(one)) ? 6 : 0) +
    (query.model && document.text.includes(query.model) ? 4 : 0) +
    (isUsed ? 3 : 0) +
    (/system/i.test(names) === isSystem ? 2 : 0) -
    (/legacy|deprecated|unused|(?:\b|_)old|Old/.test(names) ? 6 : 0)
  );
}
