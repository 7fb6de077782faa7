import { usageOrPrediction } from '../../analysis/ledger/money';
import type { Turn } from '../../analysis/turn';
import type { Summary } from '../summary';
import type { TrendCell } from './types';

/**
 * The hit ratio over time in at most `limit` cells, each weighted by tokens. Side calls without a fault are left out:
 * most are too small to cache, and would make a healthy log look broken.
 */
export function hitTrend(summary: Summary, limit: number): TrendCell[] {
  const hasFault = (turn: Turn) => summary.ledger.finding(turn)?.severity === 'fault';
  const main = summary.turns.filter((turn) => !summary.isSide(turn) || hasFault(turn));
  const turns = main.length > 0 ? main : summary.turns;
  const cells = Math.min(turns.length, limit);
  const start = (cell: number) => Math.floor((cell * turns.length) / cells);
  return Array.from({ length: cells }, (_, cell) => {
    const inCell = turns.slice(start(cell), start(cell + 1));
    let [input, read] = [0, 0];
    for (const turn of inCell) {
      const usage = usageOrPrediction(turn);
      if (usage.readUnreported) continue;
      input += usage.input;
      read += usage.cacheRead;
    }
    return { hitRatio: input > 0 ? read / input : null, fault: inCell.some(hasFault) };
  });
}
