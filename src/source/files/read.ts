import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { languageOf } from '../languages';

/** Larger files are generated or are data. */
const MAX_FILE_BYTES = 1024 * 1024;

const NOT_SOURCE =
  /\.(?:jsonl|ndjson|log(?:\.\d+)?|har|gz|zip|tar|tgz|xz|zst|png|jpe?g|gif|webp|ico|svg|pdf|woff2?|[ot]tf|mp[34]|wav|wasm|so|dylib|dll|exe|o|a|class|jar|pyc|bin|db|sqlite3?|parquet|map|lock|sum|min\.[cm]?js|css|sarif)$|(?:^|[\\/])(?:package-lock\.json|pnpm-lock\.yaml|\.env(?:\.[\w.]+)?)$/i;
const USAGE = /(?:input_tokens|prompt_tokens|promptTokenCount|inputTokens|lostTokens)\\*["']?\s*:\s*\d/;
const REQUEST = /"(?:messages|contents|input)"\s*:\s*\[/;
const RECORDED = /"(?:timestamp|request|response|request_id)"\s*:|^\{.*\}\r?\n\{/;

/** Recorded traffic holds every prompt word for word, so a log would match better than any template. */
function looksLikeLog(path: string, text: string): boolean {
  const { family } = languageOf(path);
  if (family === 'code' || /\.mdx?$/i.test(path)) return false;
  return USAGE.test(text) || (REQUEST.test(text) && text.includes('"model"') && RECORDED.test(text));
}

/** Whether a file with this name and text may have written a prompt. */
export function isSource(path: string, text: string): boolean {
  return text.length <= MAX_FILE_BYTES && !NOT_SOURCE.test(path) && !looksLikeLog(path, text);
}

/** The text of a source file. Undefined for anything else, and for a file that cannot be read. */
export function readSource(path: string): string | undefined {
  if (NOT_SOURCE.test(path)) return undefined;
  const bytes = bytesOf(path);
  if (!bytes || bytes.subarray(0, 8000).includes(0)) return undefined;
  const text = bytes.toString().replace(/^\uFEFF/, '');
  return isSource(path, text) ? text : undefined;
}

function bytesOf(path: string): Buffer | undefined {
  let handle: number | undefined;
  try {
    // Not blocking, in case the path is a pipe.
    handle = openSync(path, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0));
    const { size } = fstatSync(handle);
    if (size > MAX_FILE_BYTES) return undefined;
    const bytes = Buffer.allocUnsafe(size);
    return bytes.subarray(0, readSync(handle, bytes, 0, size, 0));
  } catch {
    return undefined;
  } finally {
    if (handle !== undefined) closeSync(handle);
  }
}
