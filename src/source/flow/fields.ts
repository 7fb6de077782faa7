/** What SDKs and frameworks call each part of a request, and so which keys a trace goes into. */

import type { Depth, Guide } from './step';

export type PromptField = 'system' | 'tools' | 'messages';

/** A key without its case and separators, so that `cache_control` and `cacheControl` are one name. */
export function plainKey(key: string): string {
  return key.replace(/[^a-z\d]/gi, '').toLowerCase();
}

const FIELD_KEYS: Record<PromptField, RegExp> = {
  system: /^(?:system(?:prompts?|messages?|instructions?|blocks)?|(?:developer)?instructions?|preamble|backstory)$/,
  tools:
    /^(?:(?:active|available|all|client|extra|additional)?tools|toolsets|tool(?:defs|definitions|specs|schemas)|functions|functiondeclarations|mcpservers)$/,
  messages:
    /^(?:(?:llminput|initial|input)?messages|input|contents|(?:message|chat)?history|prompt|historyprocessors)$/,
};
const CONTENT_KEY =
  /^(?:content|text|parts|output|arguments|args|input|result|response|description|parameters|inputschema|schema|properties)$/;
/** These never hold a part of a prompt, and often lead to much other code. */
const PLUMBING =
  /^(?:(?:abort)?signal|(?:api|access|auth)(?:key|token|base)|baseurl|endpoint|url|timeout\w*|\w*retries|on[a-z]+|log(?:ger)?|\w*telemetry|callbacks|fetch|httpclient|method|stream|execute|handler|func|run|stopwhen|storage|checkpointer|context|deps|ctx|signal|metadata|usage|timestamp|createdat|id|\w*callid|tooluseid|role|type)$/;
export const BREAKPOINT_KEY = /^(?:cachecontrol|cachepoint|promptcachebreakpoint)$/;

export function fieldOfKey(key: string): PromptField | undefined {
  const plain = plainKey(key);
  return (['system', 'tools', 'messages'] as const).find((field) => FIELD_KEYS[field].test(plain));
}

export function isContentKey(key: string): boolean {
  return CONTENT_KEY.test(plainKey(key));
}

/** What variables that hold each field, or one of its items, tend to be called. */
export const FIELD_WORDS: Record<PromptField, RegExp> = {
  messages:
    /message|msg|history|transcript|conversation|turn(?!ed)(?<!return)|exchange|entr[iy]|item|input|context|session/i,
  tools: /tool|spec|schema|mcp|function|definition|registry/i,
  system: /system|prompt|instruction/i,
};

/** The part of a request that a trace is after. */
export interface Wanted {
  fields: PromptField[];
  /** The plain keys of a setting. */
  settings?: string[];
  /** Whether the content of the items matters, and not only which items there are. */
  content: boolean;
  /** The plain key of the id that changed. Other ids are of no interest. */
  id?: string;
  /** Set where an encoder may be at fault: the key of the object that it wrote. */
  encoded?: string;
}

/** Steers a trace from the arguments of a model call into the wanted part of the request. */
export function keysOf({ fields, settings = [], content, id }: Wanted): Guide['under'] {
  return (depth: Depth, key: string) => {
    const plain = plainKey(key);
    const field = fieldOfKey(key);
    if (depth === 'request') {
      if (settings.includes(plain)) return 'field';
      if (field) return fields.includes(field) ? 'field' : undefined;
      return PLUMBING.test(plain) || (plain.endsWith('headers') && settings.length === 0) ? undefined : 'request';
    }
    if (depth !== 'field' || fields.length === 0) return depth;
    if (plain === id) return 'content';
    if (CONTENT_KEY.test(plain)) return content ? 'content' : undefined;
    return PLUMBING.test(plain) || plain === 'model' || (field && !fields.includes(field)) ? undefined : depth;
  };
}
