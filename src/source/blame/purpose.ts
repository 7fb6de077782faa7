/** What a function is for, by the words of its name and its signature. In a large program, much code has any effect. */

import type { CodePlace, Document } from '../document';
import { classOf } from '../flow/scopes';
import { calleeOf, child, enclosing, functionName, type Node, nameOf, nodeAt, targetOf } from '../languages/syntax';
import { spaced } from '../text/names';
import type { Clue } from './evidence';
import { BLOCK_NAMES } from './history';
import type { Symptom, Task } from './symptom';

const words = (list: string) => new RegExp(`\\b(?:${list.replaceAll(' ', '|').replaceAll('_', ' ')})\\b`);
const CUTS = 'trim\\w* truncat\\w* prun\\w* evict\\w* drop\\w* shrink\\w* budget';

/** What the functions that do each task tend to be called. */
const TASKS: Record<Task, RegExp> = {
  shorten: words(`${CUTS} window\\w* slid\\w+ limit\\w* cap fit bound(?:s|ed)? recent tail last_n`),
  rewrite: words(
    `${CUTS} \\w*compact\\w* compress\\w* clear\\w* stub\\w* elid\\w+ mask\\w* fold\\w* collaps\\w+ offload\\w* strip\\w* redact\\w* snip\\w* condens\\w+ dedup\\w* demot\\w+ decay\\w* age aging old older stale outdated supersed\\w+`,
  ),
  remove: words(`${CUTS} strip\\w* remov\\w+ filter\\w* expir\\w+ ephemeral transient old older stale`),
  insert: words('inject\\w* insert\\w* prepend\\w* remind\\w* nudge\\w* ephemeral transient reorder\\w* hoist\\w*'),
  select: words('select\\w* filter\\w* partition\\w* prun\\w+ rank\\w* narrow\\w* active defer\\w* visible relevant'),
  list: words('get all list\\w* load\\w* collect\\w* discover\\w* definitions defs specs schemas'),
  compose: words('system_(?:prompt|message|instruction|block|content|context)s? dynamic volatile'),
  mark: words('cach(?:e|ing) breakpoints?'),
};
const SUBJECTS = {
  messages: words('messages? msgs? history transcript conversation turns? exchanges?'),
  tools: words('tools? toolsets? specs? mcp'),
  system: words('system prompt instructions?'),
};
/** What functions that work on one kind of block call that kind. */
const KINDS: [names: string[], words: RegExp][] = [
  [BLOCK_NAMES.thinking, words('thinking reasoning thoughts?')],
  [BLOCK_NAMES.image, words('images? media screenshots? attachments? vision')],
  [BLOCK_NAMES.tool, words('tool_(?:results?|outputs?|contents?|responses?|calls?|messages?) observations? micro\\w*')],
];
/** These serve a screen, a store, another model's request or a failure, or treat an item alike each time. */
const ASIDE = words(
  'ui tui webui dashboard render\\w* display\\w* print\\w* preview\\w* export\\w* debug\\w* metrics? telemetry estimat\\w+ count\\w* titles? summar\\w+ sub_?agents? fork\\w* undo rewind overflow emergency recover\\w* retry fallback repair\\w* orphan\\w* dangling sanitiz\\w+ validat\\w+ health\\w* probes? stories spec evals? bench\\w* spikes? mock\\w* migrat\\w+ legacy',
);
const RUNS_ONCE = words('init\\w* set_?up register\\w* constructor');
const RESHAPES = words('merg\\w+ convert\\w* normali[sz]\\w+ pars\\w+ format\\w*');
const ITEM_CALLBACK = /^(?:map|flat_?map|filter\w*|find\w*|some|every|any|all|for_?each|reduce|retain\w*|position)$/i;

/** The function that a node belongs to. A callback for each item of a list is a part of the function around it. */
export function ownerOf(document: Document, node: Node): Node | undefined {
  const func = enclosing(node, 'function');
  const host = func?.parent?.kind === 'arguments' ? func.parent.parent! : undefined;
  return (host && ITEM_CALLBACK.test(nameOf(calleeOf(host), document.text)) && ownerOf(document, host)) || func;
}

export function ownerAt({ document, ...span }: CodePlace): Node | undefined {
  const { root } = document.outline;
  return root && ownerOf(document, nodeAt(root, span));
}

/** Whether some code speaks of the part of the request that changed. */
export function namesSubject(code: string, { wanted }: Symptom): boolean {
  const field = wanted.fields.at(-1);
  return field !== undefined && SUBJECTS[field].test(spaced(code));
}

/** A helper that takes one message does not choose which. */
export function takesField(signature: string, symptom: Symptom): boolean {
  if (symptom.wanted.fields.at(-1) !== 'messages') return namesSubject(signature, symptom);
  return /messages|msgs|history|transcript|conversation|turns|Message\w*(?:\[\]|[>\]])|\[\]\S*Message/i.test(signature);
}

/** Words that many functions which write a prompt's text have in their names. */
const GENERAL = words(
  'build\\w* creat\\w+ format\\w* render\\w* generat\\w+ inject\\w* append\\w* prompts? messages? context content system template default string section prefix suffix header footer marker assistant current',
);

/** The telling words in the name of the function or the constant that holds a text. */
export function topicsOf(place: CodePlace): string[] {
  const { document } = place;
  const { root } = document.outline;
  const [func, holder] = [ownerAt(place), root && enclosing(nodeAt(root, place), 'assign')];
  const name = func ? functionName(func, document.text) : nameOf(holder && targetOf(holder), document.text);
  return spaced(name)
    .split(' ')
    .filter((word) => word.length > 3 && !GENERAL.test(word));
}

export function isAside(names: string): boolean {
  return ASIDE.test(spaced(names));
}

/** The evidence in what a function is called, in where it stands, and in what it takes or gives. */
export function wordClues(name: string, home: string, signature: string, symptom: Symptom): Clue[] {
  const [own, around] = [spaced(name), spaced(home)];
  const task = symptom.task && TASKS[symptom.task];
  const kinds = symptom.wanted.fields.includes('messages') ? KINDS.filter(([, kind]) => kind.test(own)) : [];
  const isOwnKind = kinds.some(([names]) => names === symptom.names);
  const clues: Clue[] = [];
  if (task?.test(own)) clues.push({ name: 'namedForTask' });
  if (task?.test(around)) clues.push({ name: 'namedForTask', times: clues.length > 0 ? 0.25 : 0.6 });
  if (kinds.length > 0) clues.push({ name: isOwnKind ? 'namedForBlock' : 'otherBlock' });
  if (symptom.topics?.some((topic) => own.includes(topic))) clues.push({ name: 'namedForText' });
  if (takesField(signature, symptom)) clues.push({ name: 'takesField' });
  if (isAside(`${name} ${home}`) || (symptom.task === 'list' ? /\bnames\b/ : RUNS_ONCE).test(own))
    clues.push({ name: 'otherPurpose' });
  else if (RESHAPES.test(own)) clues.push({ name: 'otherPurpose', times: 0.5 });
  return clues;
}

/** A file's name with its folder's. A file with markup in its code belongs to a screen. */
export function homeOf(file: string): string {
  const home = file
    .replace(/\.\w+$/, '')
    .split('/')
    .slice(-2)
    .join(' ');
  return /components\/.*\.[jt]sx$/.test(file) ? `${home} ui` : home;
}

function hasRoles({ text }: Document): boolean {
  return /role|assistant|tool.?(?:call|result|use|message)|(?:Human|Chat|Model|Base|AI)Message/i.test(text);
}

export function purposeClues(document: Document, func: Node, symptom: Symptom): Clue[] {
  const { text, file } = document;
  const name = functionName(func, text);
  const owner = nameOf(child(classOf(func) ?? func, 'name', 'type'), text);
  const signature = text.slice(func.start, child(func, 'body')?.start ?? func.start);
  const home = `${homeOf(file)} ${owner === name ? '' : owner}`;
  const clues = wordClues(name, home, signature.replace(name, ''), symptom);
  const code = text.slice(func.start, Math.min(func.end, func.start + 6000));
  // Many things have a history. Only a conversation has roles and messages.
  if (symptom.task === 'compose')
    return SUBJECTS.system.test(spaced(code)) ? clues : [...clues, { name: 'otherSubject' }];
  // Any code may write a part of a system prompt.
  if (symptom.wanted.fields.includes('system') && symptom.task !== 'mark') return clues;
  const isOfField = symptom.wanted.fields.includes('messages')
    ? document.derived(hasRoles) && /role|messages|msgs|[a-z]Message\b|\bMessage\b/i.test(code)
    : symptom.wanted.fields.length === 0 || namesSubject(code, symptom);
  return isOfField || clues.some((clue) => clue.name === 'namedForBlock')
    ? clues
    : [...clues, { name: 'otherSubject' }];
}
