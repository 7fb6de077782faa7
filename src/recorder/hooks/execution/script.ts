/** Leads from places in a script that Node ran to lines of the source, through a source map if the script has one. */

import fs from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import {
  AnyMap,
  eachMapping,
  originalPositionFor,
  type SectionedSourceMapInput,
  type TraceMap,
} from '@jridgewell/trace-mapping';
import { type CoveredScript, type LoadedPlace, WHOLE_FILE } from '../protocol';

/** A piece of the script that starts at `offset`, and came from this line. */
interface Piece {
  offset: number;
  file: string;
  line: number;
}

/** A longer script with no map is a bundle, in which no line is worth blaming. */
const LONGEST_SOURCE = 1e6;

export class Script {
  private readonly map?: TraceMap;
  private readonly lineLengths: number[];
  private readonly length: number;
  private pieces?: Piece[];

  /** `text` is the file on disk. With `compiled`, Node ran another text, which a loader made from it. */
  constructor(
    private readonly file: string,
    private readonly text: string,
    private readonly compiled?: CoveredScript['compiled'],
  ) {
    this.map = compiled ? AnyMap(compiled.map as SectionedSourceMapInput, pathToFileURL(file).href) : mapOf(file, text);
    this.lineLengths = compiled?.lineLengths ?? text.split(/[\n\u2028\u2029]/).map((line) => line.length);
    this.length = this.lineLengths.reduce((sum, length) => sum + length + 1, -1);
  }

  /** A loader that compiles in memory has already applied its map to the stack. */
  sourceOf([file, line, column = 0]: LoadedPlace): LoadedPlace | undefined {
    if (!this.map || this.compiled) return [file, line];
    const original = originalPositionFor(this.map, { line, column });
    return original.source?.startsWith('file:') ? [fileURLToPath(original.source), original.line] : undefined;
  }

  /** Whether V8's ranges for the script's first run fit the text that we have. A loader may have left no map. */
  fits(ranges: CoveredScript['ranges']): boolean {
    const end = ranges.reduce((most, range) => Math.max(most, range[1]), 0);
    // Node drops a byte order mark, and adds a comment with the file's URL when it strips types.
    const added = [
      0,
      -1,
      `\n\n//# sourceURL=${pathToFileURL(this.file).href}`.length,
      `\n\n//# sourceURL=${this.file}`.length,
    ];
    return this.compiled !== undefined || added.some((extra) => Math.abs(end - this.length - extra) <= 1);
  }

  linesThatRan(ranges: CoveredScript['ranges']): Piece[] {
    const ran = new Uint8Array(this.length);
    const outerFirst = ranges.toSorted((a, b) => a[0] - b[0] || b[1] - a[1]);
    for (const [start, end, count] of outerFirst) ran.fill(count, start, end);
    this.pieces ??= this.map ? this.mappedPieces(this.map) : this.plainPieces();
    return this.pieces.filter(({ offset }) => ran[offset]);
  }

  /** Each word is a piece. So `} else {` counts by its keyword, and a lone bracket by itself. */
  private plainPieces(): Piece[] {
    if (this.length > LONGEST_SOURCE) return [{ offset: 0, file: this.file, line: WHOLE_FILE }];
    let [lineStart, line] = [this.text.startsWith('\ufeff') ? -1 : 0, 0];
    return this.text.split('\n').flatMap((text) => {
      const start = lineStart;
      lineStart += text.length + 1;
      line++;
      const words = [...text.matchAll(/[\p{L}\d_$]+|^\s*\S(?=[^\p{L}\d_$]*$)/gu)];
      return words.map((word) => ({ offset: start + word.index + word[0].length - 1, file: this.file, line }));
    });
  }

  private mappedPieces(map: TraceMap): Piece[] {
    const lineStarts = [0];
    for (const length of this.lineLengths) lineStarts.push((lineStarts.at(-1) ?? 0) + length + 1);
    const files = new Map(map.resolvedSources.map((url) => [url, url.startsWith('file:') ? fileURLToPath(url) : '']));
    const pieces: Piece[] = [];
    eachMapping(map, ({ generatedLine, generatedColumn, source, originalLine }) => {
      const file = source && files.get(source);
      // A bundle holds its libraries too.
      if (file && originalLine && !file.includes('node_modules'))
        pieces.push({ offset: (lineStarts[generatedLine - 1] ?? 0) + generatedColumn, file, line: originalLine });
    });
    return pieces;
  }
}

function mapOf(file: string, text: string): TraceMap | undefined {
  const reference = /^\/\/[#@] sourceMappingURL=(\S+)/.exec(
    text.slice(text.lastIndexOf('\n//# sourceMappingURL=') + 1),
  )?.[1];
  if (!reference) return undefined;
  try {
    const scriptUrl = pathToFileURL(file);
    if (reference.startsWith('data:'))
      return AnyMap(Buffer.from(reference.slice(reference.indexOf(',') + 1), 'base64').toString(), scriptUrl.href);
    const mapUrl = new URL(reference, scriptUrl);
    return AnyMap(fs.readFileSync(mapUrl, 'utf8'), mapUrl.href);
  } catch {
    // Without its map, the script's own lines are still evidence.
    return undefined;
  }
}
