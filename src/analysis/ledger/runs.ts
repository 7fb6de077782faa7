/** Says which run each turn is in. A recording names its run. In other logs, a deploy starts a new one. */

import { traits } from '../../common/causes';
import { lazily } from '../../common/lazily';
import { groupBy } from '../../common/maps';
import type { RunIdentity } from '../results';
import { ESTABLISHED, ROLLOUT_MS, VERSION_REQUESTS } from '../thresholds';
import type { Turn } from '../turn';

export interface RunTurns extends RunIdentity {
  turns: Turn[];
}

/** How one static prefix was used. */
interface Use {
  first: Turn;
  requests: number;
  /** The turns that started a conversation with it. */
  openers: Turn[];
}

export class Runs {
  /** The turns at which a new version starts, in time order. */
  readonly versionStarts: Turn[] = [];
  /** Each id is spelt once, as it is asked for on every turn. */
  private readonly versionIds: string[] = [];
  /** By the hash of a deployed static prefix: the first turn that sent it. */
  private readonly deploys = new Map<number, Turn>();

  constructor(private readonly turns: readonly Turn[]) {
    for (const turn of deploysIn(turns)) {
      this.deploys.set(turn.staticHash, turn);
      const last = this.versionStarts.at(-1);
      const isSameDeploy = last && last.agent !== turn.agent && (turn.since(last) ?? 0) <= ROLLOUT_MS;
      if (!isSameDeploy) this.versionStarts.push(turn);
    }
  }

  idOf({ facts, index }: Turn): string {
    if (facts.run) return facts.run.id;
    const deploys = this.versionStarts.findLastIndex((start) => start.index <= index) + 1;
    return (this.versionIds[deploys] ??= `version-${deploys + 1}`);
  }

  /** In the order in which they were made. */
  readonly list = lazily((): RunTurns[] => {
    const byId = groupBy(this.turns, (turn) => this.idOf(turn));
    const runs = [...byId].map(([id, turns]) => ({ id, info: turns[0]?.facts.run, turns }));
    // A replay's requests keep their recorded times, so only the run's own start tells when it was made.
    const startOf = ({ info, turns }: RunTurns) => Date.parse(info?.started ?? '') || (turns[0]?.order ?? 0);
    return runs.sort((a, b) => startOf(a) - startOf(b));
  });

  /** Whether a turn and its parent stand on the two sides of a deploy. */
  crossesDeploy({ staticHash, parent }: Turn): boolean {
    const crosses = (from?: number, to = 0) => from !== undefined && this.deploys.get(to)?.parent?.staticHash === from;
    return crosses(parent?.staticHash, staticHash) || crosses(staticHash, parent?.staticHash);
  }

  /** The time since a turn's static prefix was deployed, if it was. */
  sinceDeploy(turn: Turn): number | undefined {
    const deploy = this.deploys.get(turn.staticHash);
    return deploy && turn.since(deploy);
  }
}

/** The turns that bring a lasting change of their agent's static prefix. */
function deploysIn(turns: readonly Turn[]): Turn[] {
  const changes = turns.filter(changesStaticPrefix);
  if (changes.length === 0) return [];
  const uses = usesOf(turns, changes);
  const firsts = changes.filter((turn) => uses.get(turn.staticHash)?.first === turn);
  const changesAt = new Map<string, number>();
  for (const turn of firsts) changesAt.set(placeOf(turn), (changesAt.get(placeOf(turn)) ?? 0) + 1);

  return firsts.filter((turn) => {
    const [old, now] = [uses.get(turn.parent?.staticHash ?? 0), uses.get(turn.staticHash)];
    if (!old || !now || now.requests < VERSION_REQUESTS || now.openers.length === 0) return false;
    // A place that changes again and again holds a value, such as each user's name.
    const isEstablished = Math.min(old.openers.length, now.openers.length) >= ESTABLISHED;
    if (!isEstablished && changesAt.get(placeOf(turn)) !== 1) return false;
    const lastOld = old.openers.at(-1);
    if (!lastOld || lastOld.index < turn.index) return true;
    const opensAfterwards = now.openers.at(-ESTABLISHED)?.index ?? -1;
    return isEstablished && (lastOld.since(turn) ?? Infinity) <= ROLLOUT_MS && opensAfterwards > lastOld.index;
  });
}

function changesStaticPrefix({ facts, parent, staticHash, agent, verdict }: Turn): boolean {
  if (facts.run || !parent?.staticHash || !staticHash || parent.staticHash === staticHash || parent.agent !== agent)
    return false;
  const obstacle = verdict?.obstacles[0];
  if (!obstacle) return true;
  const { volatile, culprit } = traits[obstacle.cause];
  return !volatile && culprit !== 'mover' && obstacle.noteReason !== 'handoff' && obstacle.noteReason !== 'summary';
}

function placeOf({ agent, verdict }: Turn): string {
  const change = verdict?.obstacles.find(({ path }) => path !== undefined);
  return `${agent} ${change?.place?.label ?? change?.cause}`;
}

function usesOf(turns: readonly Turn[], changes: Turn[]): Map<number, Use> {
  const wanted = new Set(changes.flatMap(({ staticHash, parent }) => [staticHash, parent?.staticHash]));
  const uses = new Map<number, Use>();
  for (const turn of turns) {
    if (turn.facts.run || !wanted.has(turn.staticHash)) continue;
    let use = uses.get(turn.staticHash);
    if (!use) uses.set(turn.staticHash, (use = { first: turn, requests: 0, openers: [] }));
    use.requests++;
    if (!turn.continues) use.openers.push(turn);
  }
  return uses;
}
