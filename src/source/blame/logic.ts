/** Where no text leads to the fault, chooses the files whose code may have the look of it. */

import { basename } from 'node:path';
import { HANDICAP, isProgram } from '../files/roles';
import { scoreFiles } from '../files/search';
import { MODEL_CODE } from '../lenses/prompts';
import type { BlameQuery } from '../types';
import type { Entry, Files } from '../workspace';
import { Circle } from './circle';
import { inspect, promiseOf, type Suspect } from './inspect';
import { ruleFor } from './rules';
import { REQUEST, type Rule } from './signs';

const MAX_READ = 80;
const MAX_PARSED = 6;
const MIN_SCORE = 4;
/** In a workspace of this many files, some code has the look of any fault by chance. */
const CROWD = 100;
const VENDORS = [/anthropic|claude/i, /gemini|google|vertex/i];

/** The code that looks most like the cause, best first. */
export async function suspectsOf(files: Files, query: BlameQuery): Promise<Suspect[]> {
  const found = ruleFor(query);
  if (!found) return [];
  const crowding = Math.min(1, files.snapshot.entries.length / CROWD);
  const rule = crowding < 1 ? found : { ...found, signs: found.signs.filter(({ weight }) => weight > 0) };
  const circle = new Circle(files, query);
  const scores = scoreFiles(files.snapshot, rule.phrases);
  for (const entry of circle.core) scores.set(entry, (scores.get(entry) ?? 0) + 2);
  const likely = [...scores]
    .filter(([entry]) => isProgram(entry))
    .map(([entry, score]) => {
      const nearness = circle.closeness(entry) + (circle.isImported(entry) ? 1 : 0);
      return { entry, score: score + nearness - Math.log2(1 + entry.size / 20_000) / 2 };
    })
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_READ)
    .map(({ entry }) => {
      const text = files.workspace.text(entry.path) ?? '';
      const bonus =
        circle.closeness(entry) +
        (MODEL_CODE.test(text) ? 1 : 0) +
        (rule.subject?.test(entry.file) ? 0.5 : 0) -
        HANDICAP[entry.role] / 4 -
        (isForOtherVendor(entry, query) ? 4 : 0) -
        crowding * remotenessOf(entry, text, circle, rule);
      return { entry, bonus, promise: bonus + promiseOf(text, rule) };
    })
    .filter(({ promise }) => promise > 0)
    .sort((a, b) => b.promise - a.promise)
    .slice(0, MAX_PARSED);

  const suspects: Suspect[] = [];
  for (const { entry, bonus } of likely) {
    const document = await files.workspace.document(entry.path);
    if (document)
      suspects.push(...inspect(document, rule, crowding).map((one) => ({ ...one, score: one.score + bonus })));
  }
  return suspects.filter(({ score }) => score >= MIN_SCORE).sort((a, b) => b.score - a.score);
}

/** What it counts against a file that nothing ties it to the prompt. */
function remotenessOf(entry: Entry, text: string, circle: Circle, { subject }: Rule): number {
  if (circle.core.size === 0 || circle.core.has(entry)) return 0;
  // A client for a provider is often many imports away, but a slice or a loop elsewhere is just a slice or a loop.
  if (circle.isLinked(entry, text) || REQUEST.pattern.test(text)) return 2;
  if (!MODEL_CODE.test(text)) return subject ? 12 : 5;
  return subject ? 6 : 4.5;
}

/** Not for OpenAI, whose clients are used with every vendor's models. */
function isForOtherVendor({ file }: Entry, { model }: BlameQuery): boolean {
  const named = VENDORS.filter((vendor) => vendor.test(basename(file)));
  return model !== undefined && named.length > 0 && !named.some((vendor) => vendor.test(model));
}
