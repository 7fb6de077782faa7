import { blocksOf, type Change } from '../analysis/compare/changes';
import type { Pair } from '../analysis/compare/pair';
import { commonPrefix } from '../analysis/compare/text';
import type { Turn } from '../analysis/turn';
import type { Obstacle } from '../analysis/verdict';
import { type Block, nameOf } from '../providers/block';
import { fieldsOf } from '../providers/fields';
import type { Prompt } from '../providers/prompt';
import type { DiffSide } from './inspection';
import { PromptText, type TextTarget } from './prompt-text';

/** The change that an obstacle is about or, without one, the first. */
export function changeFor(pair: Pair, obstacle: Obstacle | undefined): Change | undefined {
  if (!obstacle) return pair.changes[0];
  return obstacle.path === undefined
    ? undefined
    : pair.allChanges.find(
        (change) => pair.describe(change).path === obstacle.path && pair.describe(change).byte === obstacle.byte,
      );
}

/** What is in the cache key besides the text, by the names that obstacles use. */
export function keyOf(turn: Turn, prompt: Prompt): Map<string, string> {
  const { model, host, upstream } = turn.facts.route;
  const route: [string, string][] = [
    ['model', model],
    ['base_url', host],
    ['provider', upstream],
  ];
  return new Map([
    ...route.filter(([, value]) => value),
    ...prompt.settings.map(({ name, value }): [string, string] => [name, value]),
  ]);
}

/** Both prompts as text, each marked where they part. */
export function diffSides(
  pair: Pair,
  turns: [Turn, Turn],
  change: Change | undefined,
  setting: string | undefined,
): [DiffSide, DiffSide] {
  const prompts = [pair.earlier, pair.later] as const;
  const keys = [keyOf(turns[0], prompts[0]), keyOf(turns[1], prompts[1])] as const;
  const names = prompts.map((prompt) => blocksOf(prompt, 'tools').map(nameOf)) as [string[], string[]];
  const firstMoved =
    names[0].length === names[1].length && names[0].every((name, i) => name === names[1][i])
      ? -1
      : firstDifferent(...names);
  const marksOrder =
    change?.tier === 'tools' &&
    firstMoved >= 0 &&
    names[0][firstMoved] === (change.earlierBlock && nameOf(change.earlierBlock));

  const shownLines = new Map<string, string>();
  const side = (which: 0 | 1): DiffSide => {
    const [text, prompt] = [new PromptText(shownLines), prompts[which]];
    text.heading('settings');
    for (const name of new Set([...keys[0].keys(), ...keys[1].keys()])) {
      const [value = '', other = ''] = [keys[which].get(name), keys[1 - which]?.get(name)];
      text.entry(
        name,
        value,
        name,
        '',
        setting === name ? { pointer: name, index: commonPrefix(value, other) } : undefined,
      );
    }

    const order = prompt.blocks.map((_, position) => position);
    if (firstMoved >= 0) {
      // The order is shown once, as a list. The definitions follow by name, so that only real edits differ.
      text.heading('tools, in the order sent');
      names[which].forEach((name, i) => {
        const index = commonPrefix(name, names[1 - which]?.[i] ?? '');
        text.entry('', name, '', '', marksOrder && i === firstMoved ? { pointer: '', index } : undefined);
      });
      if (marksOrder) text.mark(0, -1);
      const first = prompt.blocks.findIndex(({ kind }) => kind === 'tool');
      const sorted = names[which]
        .map((name, i) => ({ name, position: first + i }))
        .sort((a, b) => (a.name < b.name ? -1 : 1));
      order.splice(Math.max(0, first), sorted.length, ...sorted.map(({ position }) => position));
    }

    const shared = prompt.historyStart + Math.min(...prompts.map((one) => one.length - one.historyStart));
    const marked = change ? (which ? change.position : change.earlierPosition) : shared;
    for (const position of order) {
      const block = prompt.blocks[position] as Block;
      const own = change && (which ? change.block : change.earlierBlock);
      if (position === marked && change && !own) text.mark(0, -1);
      text.block(block, position !== marked ? undefined : change ? targetIn(block, change, which) : 'heading');
    }
    text.mark(0, -1);
    for (const block of prompt.parts.trailing ?? []) text.block(block);
    return {
      turn: turns[which].id,
      index: turns[which].index,
      text: text.toString(),
      start: text.start,
      end: text.end,
    };
  };
  return [side(0), side(1)];
}

function firstDifferent(a: string[], b: string[]): number {
  const index = a.findIndex((item, i) => item !== b[i]);
  return index < 0 ? a.length : index;
}

/** A difference's pointer is the later block's. The earlier may keep the same field elsewhere, as a bare string. */
function targetIn(block: Block, change: Change, which: 0 | 1): TextTarget | 'heading' {
  const { pointer, field, index, shift = 0, before, after } = change.difference;
  if (pointer === 'role' || pointer === 'block' || !change.block) return 'heading';
  const [own, later] = [fieldsOf(block.content)[field]?.pointer, fieldsOf(change.block.content)[field]?.pointer];
  if (own === undefined) return { pointer: 'none' };
  if (later === undefined || !pointer.startsWith(later)) return { pointer: own };
  const key = firstDifferent(before.split(', '), after.split(', '));
  return which
    ? { pointer, index, key }
    : { pointer: own + pointer.slice(later.length), index: index === undefined ? index : index + shift, key };
}
