import type { Cause } from '../../common/causes';
import type { Bytes } from '../../common/units';
import { nameOf } from '../../providers/block';
import type { Prompt } from '../../providers/prompt';
import type { Evidence } from '../results';
import { blocksOf, type Change } from './changes';
import { plainText } from './difference';
import { historyCause } from './history-change';
import { byteOffset, excerpt } from './text';
import { describeChange } from './text-change';

/** A change as users see it: where it is, and what kind. */
export interface Described {
  cause: Cause;
  path: string;
  byte?: Bytes;
  evidence: Evidence;
}

export function describe(change: Change, earlier: Prompt, later: Prompt): Described {
  const { before, after, index, pointer, reordered } = change.difference;
  const inText = index !== undefined && pointer !== 'role' ? describeChange(before, after, index) : undefined;
  const [was = '', is = ''] =
    pointer === 'role'
      ? [change.earlierBlock, change.block].map((block) => block && plainText(block))
      : [before, after];
  const evidence: Evidence = inText?.evidence ?? { before: excerpt(was), after: excerpt(is) };
  evidence.tier = change.tier;
  const kind = reordered ? 'key-order' : inText?.cause;
  let cause: Cause;
  if (change.tier === 'tools') cause = toolsCause(change, earlier, later, evidence, kind);
  else if (change.tier === 'system') cause = kind ?? 'system-changed';
  else cause = historyCause(change, earlier, later, evidence, kind);
  const { path, byte } = placeOf(change, earlier, later);
  return { cause, path, byte, evidence };
}

function placeOf(change: Change, earlier: Prompt, later: Prompt): { path: string; byte?: Bytes } {
  const { tier, block, earlierBlock, position, earlierPosition } = change;
  const { before, after, index, pointer } = change.difference;
  const [was, is, previous] = [earlier.locate(earlierPosition), later.locate(position), later.locate(position - 1)];
  const bothInOneList = tier !== 'tools' && was.list === is.list && was.element === is.element;

  // A message that lost its last blocks differs there, not in the message after it.
  if (
    tier !== 'tools' &&
    earlierBlock &&
    was.element === previous.element &&
    is.element !== previous.element &&
    was.element !== was.list
  ) {
    return { path: previous.content.replace(/(\/\d+)?(\/text)?$/, '') };
  }
  if (!block || !earlierBlock) {
    // A system message came or went, so another role stands at its index.
    if (bothInOneList && position < later.length && is.content.startsWith(`${is.element}/content`))
      return { path: `${is.element}/role`, byte: 0 };
    return { path: block ? is.content.replace(/\/text$/, '') : was.list };
  }
  const byte = index === undefined ? undefined : byteOffset(before, after, index);
  if (pointer === 'role')
    return block.pointer && earlierBlock.pointer ? { path: `${is.element}/role`, byte } : { path: is.element };
  return { path: pointer === 'block' ? is.content.replace(/\/text$/, '') : is.content + pointer, byte };
}

function toolsCause(
  change: Change,
  earlier: Prompt,
  later: Prompt,
  evidence: Evidence,
  kind: Cause | undefined,
): Cause {
  const [was, is] = [change.earlierBlock, change.block].map((block) => block && nameOf(block));
  if (was === is) {
    evidence.name = excerpt(is ?? '');
    // The values that a parameter allows are a list of things, whatever they look like.
    return kind === 'volatile-id' && change.difference.pointer.includes('/enum/')
      ? 'tools-changed'
      : (kind ?? 'tools-changed');
  }
  const before = new Set(blocksOf(earlier, 'tools').map(nameOf));
  const after = new Set(blocksOf(later, 'tools').map(nameOf));
  const added = [...after].filter((name) => !before.has(name));
  const removed = [...before].filter((name) => !after.has(name));
  Object.assign(evidence, { before: excerpt(was ?? ''), after: excerpt(is ?? ''), lead: undefined, trail: undefined });
  if (added.length + removed.length === 0) return 'tools-reordered';
  const wasRemoved = added.length === 0 || (removed[0] === was && added[0] !== is);
  const names = wasRemoved ? removed : added;
  evidence.variant = wasRemoved ? 'removed' : 'added';
  evidence.name = excerpt(names.join(', '));
  evidence.count = names.length;
  return 'tools-changed';
}
