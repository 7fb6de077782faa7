/** Recognises the misses that a program accepts on purpose, where one request is enough to tell. */

import { type Block, isReply, nameOf } from '../../providers/block';
import { blocksOf } from '../compare/changes';
import { plainText } from '../compare/difference';
import { insertedBy, readsLikeSummary } from '../compare/history-change';
import { similarity } from '../compare/text';
import { CANDIDATES } from '../lineage/known-turns';
import type { PromptMiss } from './miss';
import { replyAt } from './reply';
import { settingsChanged } from './scope';

/** What agent frameworks call the tool with which one agent passes a conversation to another. */
const handoffTool = /^(transfer|hand_?(off|over)|delegate)(_back)?(_?to|$)/i;

/** A reply is recognised in a later prompt by this many of its first characters. Shorter replies prove nothing. */
const QUOTED = 80;

/** A summary that leaves this share of the history has made no room, so the next request needs one too. */
const NO_ROOM = 0.8;

/** Two opening lines that are less alike than this give the model different roles. */
const SAME_ROLE = 0.5;

/** Whether the request passes the conversation to another agent. */
export function isHandoff({ turn, parent, prompt, pair }: PromptMiss): boolean {
  if (turn.shape.borrows) return true;
  if (!turn.continues || turn.staticHash === parent.staticHash) return false;
  const newestCall = replyAt(prompt, pair.keptUntil).findLast(({ kind }) => kind === 'call');
  if (newestCall && handoffTool.test(nameOf(newestCall))) return true;
  // A graph may route to another agent without a tool call. The new agent has its own role and its own tools.
  const role = (blocks: Block[]) => (blocks[0] ? (plainText(blocks[0]).trimStart().split('\n', 1)[0] ?? '') : '');
  const [was, is] = [role(blocksOf(pair.earlier, 'system')), role(blocksOf(prompt, 'system'))];
  const changed = pair.changes.map((change) => pair.describe(change).cause);
  return changed.includes('tools-changed') && changed.includes('system-changed') && similarity(was, is) < SAME_ROLE;
}

/** Whether the request writes a summary of the history, or sends one that a request before it wrote. */
export function isSummary(miss: PromptMiss): boolean {
  const { turn, parent, prompt, pair, known } = miss;
  // The call that writes a summary often goes out without the agent's tools or system prompt, or with other headers.
  const lostTools = blocksOf(pair.earlier, 'tools').length > 0 && blocksOf(prompt, 'tools').length === 0;
  const isSentApart =
    turn.shape.borrows || lostTools || settingsChanged(miss).some(({ cause }) => cause === 'headers-changed');
  const request = prompt.blockAt(prompt.length - 1);
  if (pair.link.continues && isSentApart && request && readsLikeSummary(request)) return true;

  const change = turn.continues ? pair.historyChange : undefined;
  if (!change || !pair.dropsExchanges(change)) return false;
  const inserted = insertedBy(change, pair.earlier, prompt)
    .filter((block) => !isReply(block))
    .map(plainText)
    .join('\n');
  if (inserted.length < QUOTED) return false;
  const between = known.turns.slice(Math.max(parent.index + 1, turn.index - CANDIDATES), turn.index);
  return [parent, ...between.filter(({ continues }) => !continues)].some((writer) => {
    const reply = known.texts.reply(writer).findLast(({ kind }) => kind === 'text');
    const start = reply ? plainText(reply).trim().slice(0, QUOTED) : '';
    return start.length === QUOTED && inserted.includes(start);
  });
}

/** Whether a summary follows right on another and makes no room. Such a summary is a sliding window. */
export function isRollingSummary({ turn, parent }: PromptMiss): boolean {
  const first = parent.verdict?.obstacles[0];
  const [was, is] = [parent, turn].map(({ shape }) => shape.weight - shape.staticWeight);
  const isRepeated = first?.cause === 'compaction' || first?.evidence.variant === 'rolling';
  return turn.continues && isRepeated && is! >= NO_ROOM * was!;
}
