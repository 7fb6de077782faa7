import type { JsonObject } from '../common/json';
import { batch } from './batch';
import { bedrock } from './bedrock';
import { cacheblame } from './cacheblame';
import { claudeCodeBodies } from './claude-code/raw-bodies';
import { claudeCode } from './claude-code/transcript';
import { claudeTap } from './claude-tap';
import { claudeTrace } from './claude-trace';
import { codex } from './codex';
import { copilot } from './copilot';
import { geminiCli } from './gemini-cli';
import { helicone } from './helicone';
import { langfuse } from './langfuse';
import { liteLlm } from './litellm';
import { openClaw } from './openclaw';
import { opencode } from './opencode';
import { otlp } from './otlp';
import { pi } from './pi';
import { plain } from './plain';
import type { Format } from './types';

/** A record belongs to the first format that recognises it, so the loosest come last. */
const formats: readonly Format[] = [
  codex,
  langfuse,
  copilot,
  geminiCli,
  pi,
  opencode,
  claudeCode,
  claudeCodeBodies,
  liteLlm,
  otlp,
  claudeTap,
  claudeTrace,
  bedrock,
  openClaw,
  batch,
  helicone,
  plain,
  cacheblame,
];

export function formatOf(record: JsonObject): Format | undefined {
  return formats.find((format) => format.recognises(record));
}
