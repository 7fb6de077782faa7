/** Sorts obstacles into problems, by cause and place, and names each problem after its content. */

import { type Cause, traits } from '../../common/causes';
import { hashText } from '../../common/hash';
import { append } from '../../common/maps';
import type { Evidence, NoteReason } from '../results';
import { PLACE_GAP, RECURRENCES } from '../thresholds';
import type { Obstacle, TextPlace } from '../verdict';
import type { Occurrence } from './occurrence';

export interface Group {
  id: string;
  cause: Cause;
  /** Set where each of its requests has this reason to be a note. */
  noteReason: NoteReason | undefined;
  /** In time order. */
  occurrences: Occurrence[];
}

/** These kinds of a cause have a fix of their own, so they are problems of their own. */
const separateVariants = new Set<Evidence['variant']>([
  'stalled',
  'missing',
  'unreported',
  'endpoint',
  'turned-off',
  'template',
]);

/** Stands for the label of every change of order. Real labels are hashes, and are never negative. */
const REORDERED = -1;

const placeOf = ({ obstacle }: Occurrence) => obstacle.place as TextPlace;

export class Grouping {
  /** By everything but the place in the text, which is only known once all changes of a block are. */
  private readonly lists = new Map<string, { noteReason: NoteReason | undefined; occurrences: Occurrence[] }>();

  add(occurrence: Occurrence, noteReason: NoteReason | undefined): void {
    const { obstacle, turn } = occurrence;
    const where = obstacle.place ? `${turn.agent} ${obstacle.evidence.tier} ${obstacle.place.block}` : keyOf(obstacle);
    const key = noteReason ? `${where} ${noteReason}` : where;
    const list = this.lists.get(key);
    if (list) list.occurrences.push(occurrence);
    else this.lists.set(key, { noteReason, occurrences: [occurrence] });
  }

  groups(): Group[] {
    const groups = new Map<string, Group>();
    const merged = new Set<Group>();
    const reshaping = new Map<number | undefined, Group[]>();
    for (const { noteReason, occurrences: list } of this.lists.values()) {
      const parts = list[0]?.obstacle.place
        ? byPlace(list).map((occurrences) => [undefined, occurrences] as const)
        : byAgent(list, noteReason);
      for (const [mark, occurrences] of parts) {
        const cause = commonestCause(occurrences);
        const id = idOf(cause, occurrences, noteReason ?? mark);
        let group = groups.get(id);
        if (group) {
          for (const occurrence of occurrences) group.occurrences.push(occurrence);
          merged.add(group);
          continue;
        }
        groups.set(id, (group = { id, cause, noteReason, occurrences }));
        if (reshapesHistory(group)) append(reshaping, mark, group);
      }
    }
    for (const ofAgent of reshaping.values()) {
      const [main, ...others] = ofAgent.sort((a, b) => b.occurrences.length - a.occurrences.length);
      const conversations = new Set(others.length > 0 ? main?.occurrences.map(({ turn }) => turn.conversation) : []);
      for (const { id, occurrences } of others) {
        if (!main || !isStray(occurrences, main, conversations)) continue;
        main.occurrences = main.occurrences.concat(occurrences);
        merged.add(main);
        groups.delete(id);
      }
    }
    for (const { occurrences } of merged) occurrences.sort(inTimeOrder);
    return [...groups.values()];
  }
}

/**
 * Each agent has its own tools and history, and so its own problems. Text for one user may sway the mark of a request,
 * so an agent has the mark of most of its requests in a run. Notes need no fix, and stay together.
 */
function byAgent(list: Occurrence[], noteReason: NoteReason | undefined): Map<number | undefined, Occurrence[]> {
  if (noteReason) return new Map([[undefined, list]]);
  const agentOf = ({ turn }: Occurrence) => `${turn.agent} ${turn.facts.run?.id}`;
  const marks = new Map<string, (number | undefined)[]>();
  for (const occurrence of list) append(marks, agentOf(occurrence), occurrence.obstacle.agentMark);
  const markOf = new Map([...marks].map(([agent, all]) => [agent, commonest(all)]));
  const parts = new Map<number | undefined, Occurrence[]>();
  for (const occurrence of list) append(parts, markOf.get(agentOf(occurrence)), occurrence);
  return parts;
}

function reshapesHistory({ cause, noteReason, occurrences: [first] }: Group): boolean {
  const isStructural = traits[cause].needsHistory || cause === 'breakpoint-misplaced';
  return isStructural && !noteReason && first?.obstacle.evidence.tier === 'messages' && !first.obstacle.place;
}

/** Code that reshapes the history often looks like another cause at first, before it has much to work on. */
function isStray(occurrences: Occurrence[], main: Group, conversations: Set<number>): boolean {
  const own = new Set(occurrences.map(({ turn }) => turn.conversation));
  // One filter looks like a window wherever it happens to take the oldest messages.
  const isAlike = occurrences.every(removesMessages) && main.occurrences.every(removesMessages);
  const isRare =
    occurrences.length === own.size && (isAlike || main.occurrences.length >= Math.max(RECURRENCES, 2 * own.size));
  return isRare && [...own].every((conversation) => conversations.has(conversation));
}

function removesMessages({ obstacle }: Occurrence): boolean {
  return obstacle.cause === 'history-truncated' || obstacle.evidence.variant === 'removed';
}

function inTimeOrder(a: Occurrence, b: Occurrence): number {
  return a.turn.index - b.turn.index || a.depth - b.depth;
}

/** What tells problems apart outside the static text. An agent's history and its tools are one place each. */
function keyOf({ cause, path, evidence }: Obstacle): string {
  const { tier, name, variant } = evidence;
  if (cause === 'compaction') return cause;
  const isNamed = path === undefined || traits[cause].volatile;
  return `${cause} ${path === undefined ? '' : tier} ${isNamed ? name : ''} ${separateVariants.has(variant) ? variant : ''}`;
}

function idOf(cause: Cause, occurrences: Occurrence[], kind: NoteReason | number | undefined): string {
  const { obstacle } = occurrences[0]?.obstacle.place
    ? occurrences.reduce(earlierInText)
    : (occurrences[0] as Occurrence);
  const { place, evidence } = obstacle;
  const content = place ? `${evidence.tier} ${place.label} ${place.signature}` : keyOf(obstacle);
  return `${cause}-${(hashText(`${content} ${kind}`) % 2 ** 32).toString(16).padStart(8, '0')}`;
}

/** What stands before the earliest change is the same in all requests, so that change gives a place its name. */
function earlierInText(a: Occurrence, b: Occurrence): Occurrence {
  const [first, second] = [placeOf(a), placeOf(b)];
  return (first.start - second.start || first.label - second.label || first.signature - second.signature) <= 0 ? a : b;
}

/** One value may look like an id in some requests and like plain text in others. */
function commonestCause(occurrences: Occurrence[]): Cause {
  return commonest(occurrences.map(({ obstacle }) => obstacle.cause));
}

function commonest<Value>(values: Value[]): Value {
  const counts = new Map<Value, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].reduce((best, next) => (next[1] >= best[1] ? next : best))[0];
}

interface Region {
  start: number;
  end: number;
  occurrences: Occurrence[];
}

/**
 * Splits the changes of one block by place. A clock or an id is a place by its label. Free text, such as recalled
 * notes, first differs at another byte in each request, so its changes are one place where they lie close together.
 */
function byPlace(list: Occurrence[]): Occurrence[][] {
  const values = new Map<number, Occurrence[]>();
  const texts: Occurrence[] = [];
  for (const occurrence of list)
    if (traits[occurrence.obstacle.cause].volatile) append(values, placeOf(occurrence).label, occurrence);
    else texts.push(occurrence);

  const reorders = new Set(
    texts.flatMap(({ obstacle, turn }) => (obstacle.evidence.variant === 'reordered' ? turn : [])),
  );
  const regions: Region[] = [];
  const byLabel = new Map<number, Region>();
  for (const occurrence of texts.sort((a, b) => placeOf(a).start - placeOf(b).start)) {
    const { start, end } = placeOf(occurrence);
    // A list in a changing order first differs at any of its entries.
    const label = reorders.has(occurrence.turn) ? REORDERED : placeOf(occurrence).label;
    const last = regions.at(-1);
    let region = last && start < last.end + PLACE_GAP ? last : byLabel.get(label);
    if (!region) regions.push((region = { start, end, occurrences: [] }));
    if (region === regions.at(-1)) region.end = Math.max(region.end, end);
    region.occurrences.push(occurrence);
    byLabel.set(label, region);
  }

  const places = regions.map(({ occurrences }) => occurrences);
  for (const [label, changes] of values) {
    const { start } = placeOf(changes[0] as Occurrence);
    const holds = (region: Region) =>
      region.start <= start && start < region.end && region.occurrences.length >= changes.length;
    const region = byLabel.get(label) ?? regions.find(holds);
    if (region) for (const change of changes) region.occurrences.push(change);
    else places.push(changes);
  }
  for (const { occurrences } of regions) occurrences.sort(inTimeOrder);
  return places;
}
