/** Tells prompts from ordinary strings by their words, their names and the code right around them. */

import type { Document } from '../document';
import {
  argumentsOf,
  calleeOf,
  child,
  enclosing,
  type Node,
  nameOf,
  targetOf,
  valueOf,
  visit,
} from '../languages/syntax';
import { type Template, textOf } from '../text/template';
import { spaced, wordCount } from '../text/names';

/** `early` is the system prompt and the tools, which everything else is cached behind. */
export type PromptUse = 'early' | 'prompt';

/** Signs that a file has to do with a model. */
export const MODEL_CODE =
  /anthropic|openai|gemini|genai|bedrock|langchain|litellm|ollama|claude|\bgpt|\bllms?\b|LLM|ai-sdk|system_?(?:prompt|message|instruction)|input_?schema|max_?tokens|["']role["']|\brole:/i;

const EARLY_NAME =
  /\b(?:(?:system|sys|developer) (?:prompts?|messages?|msg|instructions?|template|text|content|blocks?|sections?|parts|lines)|backstory)\b/;
const SURE_NAME = /\b(?:(?:system|sys|developer) (?:prompts?|instructions?)|backstory)\b/;
/** These mean a prompt only in a file that has to do with a model. */
const EARLY_WORD =
  /^(?:(?:build|get|make|render|base|default|agent|core) )*(?:system|instructions?|preamble|persona)(?: (?:prompt|template|text))?$/;
const PROMPT_NAME = /\b(?:prompts?|instructions?|persona|preamble|rubric)\b/;
const OTHER_NAME =
  /\b(?:err(?:or)?s?|warn(?:ing)?|help|usage|hint|label|title|placeholder|deprecat\w+|install\w*|setup|path|file|dir|url|key|id|name|regex|re|pattern|query|sql|log|doc|description|confirm\w*|cli|shell|tokens?|hash)$/;
const FOR_PEOPLE =
  /\b(?:update|upgrade|install\w*|setup|login|auth\w*|consent|migration)\b(?:.* instructions?| prompt)/;
const EARLY_CALL =
  /^(?:new )?(?:system|developer)(?: (?:chat |prompt )?(?:message|part|content block)\w*(?: .*)?)?$|^(?:preamble|(?:with|set|add) system\b.*|system (?:prompt|instruction))$/;
const EARLY_DECORATOR = /@(?:\w+\.(?:system_prompt|instructions)|dynamic_prompt)\b/;
const PROMPT_CALL = /^(?:(?:human|user) message|(?:chat )?prompt template|from template|generate (?:content|text))\b/;
const SILENT_CALL =
  /^(?:log|debug|info|warn(?:ing)?|error|exception|print(?:ln|f)?|echo|input|confirm|question|errorf|.*deprecat.*|assert\b.*|expect|.* (?:error|exception))$/;
/** A chat room has system messages too, and these calls show them to its members. */
const ANNOUNCES = /^(?:emit|broadcast|publish|post|notify)$/;
const ADDRESS = /^\W{0,4}(?:You are (?:an?|the|[A-Z]\w+(?: [A-Z]\w+)*,)\s|You're an?\s|Act as\s|你是|あなたは)/;
const TASK = /^\W{0,4}(?:Your (?:task|job|goal|role) is|You will be (?:given|provided))/;
export const PROMPT_FILE =
  /(?:^|[/._-])(?:prompts?|instructions|personas?)(?:[/._-]|$)|\.(?:prompty|mdc)$|(?:^|\/)SKILL\.md$/i;
const EARLY_FILE =
  /(?:^|\/)(?:system(?:[._-](?:prompt|message|instructions?)\w*)?(?:\.\w+)+|(?:AGENTS|CLAUDE|GEMINI)\.md|\.cursorrules)$|system[._-]?prompt[^/]*$/i;
const TOOL_FILE = /(?:^|[/._-])tools?[/._-]|[a-z]Tools?\./;
/** OpenAPI, too, has descriptions beside parameters. */
const ENDPOINT = /^(?:operationId|responses)$/;
const TOOL_SCHEMA = /^(?:input_?schema|parameters(?:JsonSchema)?|args_schema)$/i;

class PromptRecogniser {
  private readonly mentionsModels: boolean;
  private readonly aboutModels: boolean;
  /** The expressions that are given to a model as a system message or a tool's description. */
  readonly earlyCode: Node[] = [];
  /** The expressions that are given to a model as a user's message. */
  readonly userCode: Node[] = [];

  /** With `onlySure`, names that other programs use too, such as a chat room's `systemMessage`, count for nothing. */
  constructor(
    private readonly document: Document,
    private readonly onlySure: boolean,
  ) {
    this.mentionsModels = MODEL_CODE.test(document.text);
    this.aboutModels = this.mentionsModels || PROMPT_FILE.test(document.file);
    const { root } = document.outline;
    if (!root || !this.aboutModels) return;
    visit(root, (node) => {
      const isShorthand = node.type === 'shorthand_property_identifier';
      const use = isShorthand ? this.useOfName(document.slice(node)) : this.useBy(node);
      const code = use === 'early' ? this.earlyCode : use === 'prompt' ? this.userCode : undefined;
      code?.push(givenBy(node));
    });
  }

  /** Undefined for an ordinary string. */
  useOf(template: Template): PromptUse | undefined {
    const { file, language, role } = this.document;
    if (role === 'test' || role === 'doc' || file.endsWith('.d.ts')) return undefined;
    const text = textOf(template.parts).trim();
    const addressed = ADDRESS.test(text);
    if (template.whole) {
      if (language.family !== 'text' || /\.(?:html?|xml|service|conf|ini|cfg|sql|csv|tsv)\b/.test(file))
        return undefined;
      return addressed || EARLY_FILE.test(file)
        ? 'early'
        : PROMPT_FILE.test(file) || TASK.test(text)
          ? 'prompt'
          : undefined;
    }
    const use = template.node ? this.useAt(template.node, template.names) : this.useInData(template);
    if (use === 'none') return undefined;
    const words = wordCount(text);
    // A question for the person at the terminal is a prompt too, but a short one.
    const isNamed = use === 'named' && words >= (this.aboutModels ? 10 : 40);
    if (use === 'early' || (addressed && words >= 5 && (use || this.aboutModels || words >= 20))) return 'early';
    const isKept = PROMPT_FILE.test(file) && template.names.length > 0 && words >= (this.mentionsModels ? 14 : 25);
    return use === 'prompt' || isNamed || isKept || (TASK.test(text) && this.aboutModels) ? 'prompt' : undefined;
  }

  /** How the code around an expression uses it. `named` rests on a name alone; `none` is a known other use. */
  useAt(node: Node, names: string[] = []): PromptUse | 'named' | 'none' | undefined {
    const { text } = this.document;
    if (node.kind === 'string' && node.parent?.type === 'expression_statement') {
      const holder = enclosing(node, 'function')?.parent;
      const decorators =
        holder?.type === 'decorated_definition' ? text.slice(holder.start, holder.children.at(-1)!.start) : '';
      return /@[\w.]*\b(?:function_)?tool(?:_plain)?\b/.test(decorators) ? 'early' : 'none';
    }
    let use: PromptUse | 'named' | undefined;
    for (let outer: Node | undefined = node; outer && outer.kind !== 'block'; outer = outer.parent) {
      if (/^(?:raise|throw|assert)_statement$/.test(outer.type) || outer.field === 'condition') return 'none';
      const found = outer === node ? undefined : this.useBy(outer);
      if (found === 'none') return use ?? found;
      if (found === 'early') return found;
      if (use !== 'prompt') use = found ?? use;
    }
    if (!use && OTHER_NAME.test(spaced(names[0] ?? ''))) return 'none';
    const uses = names.map((name) => this.useOfName(name));
    return use !== 'prompt' && uses.includes('early') ? 'early' : (use ?? uses.find(Boolean));
  }

  private useOfName(name: string): 'early' | 'named' | undefined {
    const words = spaced(name);
    if (OTHER_NAME.test(words) || FOR_PEOPLE.test(words)) return undefined;
    if (this.onlySure) return SURE_NAME.test(words) ? 'early' : undefined;
    if (EARLY_NAME.test(words) || (this.aboutModels && EARLY_WORD.test(words))) return 'early';
    return PROMPT_NAME.test(words) ? 'named' : undefined;
  }

  /** How a key, a call or a pair of role and text uses the strings inside it. */
  private useBy(node: Node): PromptUse | 'named' | 'none' | undefined {
    const use = this.useBySyntax(node);
    const call = use === 'early' && this.onlySure ? enclosing(node, 'call') : undefined;
    return call && ANNOUNCES.test(nameOf(calleeOf(call), this.document.text)) ? 'none' : use;
  }

  private useBySyntax(node: Node): PromptUse | 'named' | 'none' | undefined {
    const { text } = this.document;
    if (node.kind === 'function' && node.parent?.type === 'decorated_definition') {
      return EARLY_DECORATOR.test(text.slice(node.parent.start, node.start)) ? 'early' : undefined;
    }
    if (node.type === 'tuple') return roleUse(node.children.length === 2 ? nameOf(node.children[0], text) : '');
    if (node.kind === 'call') {
      const callee = calleeOf(node);
      const name = spaced(nameOf(callee, text));
      if (SILENT_CALL.test(name)) return 'none';
      if (
        !this.aboutModels ||
        argumentsOf(node).length === 0 ||
        /^(?:os|platform)\./.test(text.slice(node.start, node.start + 9))
      )
        return undefined;
      const owner = callee?.kind === 'member' ? spaced(nameOf(callee.children[0], text)) : '';
      // A class of a framework has a capital. A function of the same name may be anyone's.
      if (this.onlySure && /^system_?[mM]essage$/.test(nameOf(callee, text))) return undefined;
      return EARLY_CALL.test(name) || owner.startsWith('system message')
        ? 'early'
        : PROMPT_CALL.test(name)
          ? 'prompt'
          : undefined;
    }
    const isKeyed = node.kind === 'pair' || (node.kind === 'assign' && node.parent?.kind === 'list');
    if (!isKeyed) return undefined;
    const key = nameOf(targetOf(node), text);
    const sibling = (wanted: RegExp) =>
      node.parent!.children.find((one) =>
        wanted.test(nameOf(targetOf(one) ?? (one.kind === 'name' ? one : undefined), text)),
      );
    if (/^(?:content|parts)$/i.test(key)) {
      const role = sibling(/^role$/i);
      return roleUse(
        spaced(nameOf(role && valueOf(role), text))
          .split(' ')
          .at(-1)!,
      );
    }
    if (key === 'example') return 'none';
    if (/^description$/i.test(key)) {
      const isTool = this.aboutModels ? !sibling(ENDPOINT) : TOOL_FILE.test(this.document.file) && sibling(/^name$/i);
      return isTool && sibling(TOOL_SCHEMA) ? 'early' : 'none';
    }
    if (/^(?:prompt|input|contents)$/i.test(key) && sibling(/^model$/i)) return 'prompt';
    if (key === 'prompt' && sibling(/^(?:title|onConfirm|placeHolder|choices)$/i)) return 'none';
    if (/^(?:system|instructions)$/.test(key) && sibling(/^(?:model|max_?tokens)$/i))
      return this.aboutModels || !this.onlySure ? 'early' : undefined;
    return OTHER_NAME.test(spaced(key)) ? 'none' : this.useOfName(key);
  }

  private useInData({ names, start }: Template): PromptUse | 'named' | undefined {
    const { text } = this.document;
    const [key = '', ...outer] = names;
    if (key === 'description') {
      return outer.every((name) => /^(?:function|tools)$/.test(name)) &&
        /input_?schema|"type":\s*"function"/i.test(text)
        ? 'early'
        : undefined;
    }
    if (key === 'content')
      return roleUse(
        /role["']?:\s*["']?(\w+)\W+content\W*$/.exec(text.slice(Math.max(0, start - 80), start))?.[1] ?? '',
      );
    return (
      this.useOfName(key) ??
      (!OTHER_NAME.test(spaced(key)) && outer.some((name) => this.useOfName(name)) ? 'named' : undefined)
    );
  }
}

/** The value of a key, or the arguments of a call. */
function givenBy(node: Node): Node {
  if (node.kind === 'call') return child(node, 'arguments', 'body') ?? node;
  return (node.kind === 'pair' || node.kind === 'assign' ? valueOf(node) : undefined) ?? node;
}

function roleUse(role: string): PromptUse | undefined {
  return /^(?:system|developer)$/.test(role) ? 'early' : /^(?:user|human)$/.test(role) ? 'prompt' : undefined;
}

function newRecogniser(document: Document): PromptRecogniser {
  return new PromptRecogniser(document, false);
}

function newSureRecogniser(document: Document): PromptRecogniser {
  return new PromptRecogniser(document, true);
}

export function recogniserOf(document: Document): PromptRecogniser {
  return document.derived(newRecogniser);
}

/** For warnings, where a false alarm costs more than a miss. */
export function sureRecogniserOf(document: Document): PromptRecogniser {
  return document.derived(newSureRecogniser);
}
