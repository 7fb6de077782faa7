/** Batches reuse ids such as `request-1`, so an id alone does not say which input file a result answers. */

/** The requests of one batch, or its results. */
export interface BatchSide {
  readonly path: string;
  /** By `custom_id`. */
  readonly lines: Map<string, BatchLine>;
}

export interface BatchLine {
  /** Equal for copies of one line. */
  readonly key: string;
  readonly model: string | undefined;
  /** Estimated for a request, and reported for a result. A result that failed has none. */
  readonly tokens: number | undefined;
}

/** Estimates are rough, so an input must fit this much better, as a share of the size, to win by size alone. */
const CLEARLY_BETTER = 0.15;

/**
 * The input that each batch of results answers, best fit first. Results are left out where their input stays in doubt,
 * as a wrong pair would give wrong findings.
 */
export function pairBatches<Side extends BatchSide>(inputs: Side[], outputs: Side[]): { input: Side; output: Side }[] {
  const pairs = outputs.flatMap((output) => {
    const possible = inputs.map((input) => ({ input, output, misfit: misfit(input, output) }));
    const bySize = least(possible, (pair) => pair.misfit, CLEARLY_BETTER).filter((pair) => pair.misfit < Infinity);
    const [first, ...others] = least(bySize, ({ input }) => -sharedWords(input.path, output.path), 0);
    return first && others.every(({ input }) => isCopy(input, first.input)) ? [first] : [];
  });
  return pairs.sort((a, b) => a.misfit - b.misfit);
}

function least<T>(items: T[], measure: (item: T) => number, margin: number): T[] {
  const limit = Math.min(...items.map(measure)) + margin;
  return items.filter((item) => measure(item) <= limit);
}

/** A sample of this many results says enough about a batch, and keeps hundreds of batches quick to pair. */
const SAMPLE = 64;

function misfit(input: BatchSide, output: BatchSide): number {
  if (output.lines.size > input.lines.size) return Infinity;
  let [sum, count] = [0, 0];
  for (const [id, { tokens, model }] of output.lines) {
    const request = input.lines.get(id);
    if (!request) return Infinity;
    if (tokens && request.tokens) sum += Math.abs(Math.log(tokens / request.tokens));
    // A result may name a snapshot of the model that was asked for. Any other name counts against the pair.
    if (model && request.model && !model.startsWith(request.model)) sum++;
    if (++count === SAMPLE) break;
  }
  const unanswered = 1 - output.lines.size / input.lines.size;
  return sum / count + unanswered;
}

function sharedWords(one: string, other: string): number {
  const words = (path: string) => path.match(/\p{L}+|\d+/gu) ?? [];
  const known = new Set(words(one));
  return new Set(words(other).filter((word) => known.has(word))).size;
}

function isCopy(one: BatchSide, other: BatchSide): boolean {
  return [...one.lines].every(([id, { key }]) => other.lines.get(id)?.key === key);
}
