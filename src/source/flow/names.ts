/** Resolves names across files: what a variable, a method or a field is, and who calls a function. */

import type { Document } from '../document';
import type { IndexedFile } from '../files/snapshot';
import type { Binding } from '../languages/outline';
import {
  argumentsOf,
  calleeOf,
  child,
  enclosing,
  functionName,
  type Node,
  nameOf,
  receiverOf,
} from '../languages/syntax';
import { contains } from '../text/flat';
import { spaced } from '../text/names';
import { importsOf, type Program, wordPattern } from './program';
import {
  bindingsAt,
  chainOf,
  classOf,
  guardsOf,
  isCalled,
  isLoop,
  isSelf,
  memberNamedBy,
  mentionsOf,
  usesOf,
} from './scopes';
import { CHANGING_METHODS } from './writes';

/** A node in its file. `doubt` is 0 where the language's rules lead to it, and more where only its name does. */
export interface FoundNode {
  document: Document;
  node: Node;
  doubt: number;
}

/** A binding, with the keys that are still to be read from its value. */
export interface Resolved {
  document: Document;
  binding: Binding;
  keys: string[];
  doubt: number;
}

/** The methods of the standard types, which say nothing of who defines them. */
const STANDARD = new RegExp(
  `^(?:${CHANGING_METHODS.replaceAll('\\w*', '')}|push_str|get|has|at|map|flat(?:_?map)?|filter(?:_map)?|reduce|find(?:last)?(?:index)?|some|every|for_?each|slice|concat|join|split(?:lines)?|[lr]?strip|trim(?:_?(?:start|end|space))?|replace(?:all)?|format|keys|values|items|entries|copy|clone|then|catch|iter(?:_mut)?|into(?:_iter)?|collect|unwrap\\w*|to_?(?:string|vec|owned|json|sorted|reversed)|as_(?:str|ref|slice|bytes|mut|deref)|len|encode|decode|includes|contains|starts_?with|ends_?with|lower|upper|to(?:lower|upper)case|parse|stringify|dumps?|loads|from|new|default|string|error)$`,
  'i',
);
/** With these, the workspace's own classes are worth a look if they are near. */
const ALSO_OWN = /^(?:get|add|set|put|append|update|format|trim|parse|items|entries|write|store|from|new)$/i;
/** The method by which an object acts as a function. */
export const CALL_METHOD = '__call__';
const MAX_FILES = 6;
const MAX_CALLER_FILES = 10;
const MAX_DEPTH = 5;
const SEARCH_COST = 1000;

export class Names {
  /** How many characters these look-ups have had parsed. Each search for a name counts as some. */
  spent = 0;
  private readonly seen = new Set<IndexedFile | string>();

  /** Once `room` is spent, only the files that are open already are looked into. */
  constructor(
    readonly program: Program,
    private readonly room = Infinity,
  ) {}

  private async open(entry: IndexedFile): Promise<Document | undefined> {
    if (!this.seen.has(entry) && this.spent > this.room) return undefined;
    if (!this.seen.has(entry)) this.spent += this.program.code(entry).length;
    this.seen.add(entry);
    return this.program.snapshot.document(entry);
  }

  private mentioning(from: Document, name: string, pattern: RegExp): IndexedFile[] {
    if (!this.seen.has(pattern.source) && this.spent > this.room) return [this.program.snapshot.entry(from.file)!];
    if (!this.seen.has(pattern.source)) this.spent += SEARCH_COST;
    this.seen.add(pattern.source);
    return this.program.mentioning(from, name, pattern);
  }

  /** What a variable refers to, in its own file or in the file that it is imported from. */
  async variable(document: Document, name: Node, keys: string[]): Promise<Resolved[]> {
    const text = document.slice(name);
    const local = bindingsAt(document, text, name).filter((binding) => !isLoaded(document, binding));
    // In a loop, `log = step(log)` reads what the same statement gave on the turn before.
    const fedBack = document
      .bindings(text)
      .filter((one) => one.node.kind === 'assign' && one.scope === local[0]?.scope && !local.includes(one))
      .filter(({ node, member }) => !member && contains(node, name) && guardsOf(document, node).some(isLoop));
    if (local.length > 0) return [...local, ...fedBack].map((binding) => ({ document, binding, keys, doubt: 0 }));
    if (document.outline.grammar?.modules) return this.imported(document, text, keys, 0);
    // In `crate::module::name`, all but the last word say where to look.
    let path = name;
    while (path.parent?.type === 'scoped_identifier' && path.parent.children[0] === path) path = path.parent;
    const words = path === name ? [] : [text, ...keys].slice(0, document.slice(path).split('::').length);
    if (words.length > 1 && !/^[A-Z]/.test(words.at(-2)!)) {
      const qualifier = /^(?:crate|super)$/.test(words.at(-2)!) ? undefined : words.at(-2);
      return this.topLevel(document, words.at(-1)!, keys.slice(words.length - 1), qualifier);
    }
    // In `package.Name`, the first word may be no value.
    const own = await this.topLevel(document, text, keys);
    return own.length > 0 || keys.length === 0 ? own : this.topLevel(document, keys[0]!, keys.slice(1), text);
  }

  /** Whether a name comes from a module that is not in the workspace. */
  isFromLibrary(document: Document, name: string): boolean {
    const found = document.derived(importsOf).find(({ local }) => local === name);
    return (
      !!found &&
      !this.program.module(document, found.module) &&
      !this.program.module(document, found.module, found.name ?? '')
    );
  }

  private async imported(document: Document, local: string, keys: string[], depth: number): Promise<Resolved[]> {
    const imports = document.derived(importsOf);
    const named = imports.filter((one) => one.local === local);
    for (const { module, name } of named.length > 0 ? named : imports.filter((one) => one.local === '*')) {
      const path =
        named.length === 0 ? [local, ...keys] : name === undefined || name === 'default' ? keys : [name, ...keys];
      const submodule = path[0] !== undefined && this.program.module(document, module, path[0]);
      const entry = submodule || this.program.module(document, module);
      // A package of the same repository is imported by a name that says nothing of its folder.
      if (!entry && name && module.startsWith('@')) return this.topLevel(document, name, keys);
      const other = entry && depth < MAX_DEPTH && (await this.open(entry));
      const found = other ? await this.exported(other, submodule ? path.slice(1) : path, depth + 1) : [];
      if (found.length > 0) return found;
    }
    return [];
  }

  private async exported(document: Document, path: string[], depth: number): Promise<Resolved[]> {
    const [name, ...keys] = path;
    const isExported = ({ scope, member, node }: Binding) =>
      !scope && (!member || /^(?:module\.)?exports\./.test(document.text.slice(node.start, node.start + 15)));
    const own = document.bindings(name ?? '').filter((binding) => isExported(binding) && !isLoaded(document, binding));
    if (own.length > 0) return own.map((binding) => ({ document, binding, keys, doubt: 0 }));
    const passedOn = name === undefined ? [] : await this.imported(document, name, keys, depth);
    if (passedOn.length > 0) return passedOn;
    const { grammar, root } = document.outline;
    const value = root && grammar?.modules?.mainExport?.(root, document.text);
    if (value)
      return [{ document, binding: { name: '', node: value, value, keys: [], member: false }, keys: path, doubt: 0 }];
    // The members of a namespace are bound as if the namespace were not there.
    return keys.length > 0 ? this.exported(document, keys, MAX_DEPTH) : [];
  }

  /** The nearest top-level definitions of a name. `qualifier` is the package or module that the code names. */
  private async topLevel(from: Document, name: string, keys: string[], qualifier?: string): Promise<Resolved[]> {
    const pattern = wordPattern(
      name,
      '(?:\\b(?:function\\*?|func|fn|const|let|var|static|class) |^\\t)',
      '(?:\\s*[(<=:{[]| \\w)',
    );
    const all = this.mentioning(from, name, pattern);
    const entries = qualifier ? all.filter(({ file }) => wordPattern(qualifier).test(file.replaceAll('-', '_'))) : all;
    for (const entry of entries.slice(0, 2)) {
      const document = await this.open(entry);
      const bindings = document?.bindings(name).filter(({ scope, member, value }) => !scope && !member && value) ?? [];
      if (bindings.length > 0) return bindings.map((binding) => ({ document: document!, binding, keys, doubt: 0 }));
    }
    return [];
  }

  /** The functions and classes that an expression may be. */
  async callables(document: Document, callee: Node): Promise<FoundNode[]> {
    const certain = await this.evaluate(document, callee, [], 0);
    if (certain.length > 0 || callee.kind !== 'member') return certain;
    const { base } = chainOf(document, callee);
    const name = nameOf(callee, document.text);
    if (base.kind === 'name' && this.isFromLibrary(document, document.slice(base))) return [];
    if (STANDARD.test(name) && !ALSO_OWN.test(name)) return [];
    const pattern = wordPattern(
      name,
      '(?:\\b(?:def|fn|function) |^func \\(.*\\) |^[ \\t]+(?:\\w+ ){0,3}\\*?)',
      '\\s*(?:[(<]|[:=] (?:async|function|\\())',
    );
    // A standard name counts only on an object that is named as its class or its file is.
    const owner = nameOf(callee.children[0], document.text)
      .replace(/^_+|s$/g, '')
      .toLowerCase();
    const pick = (other: Document) =>
      other.bindings(name).flatMap(({ member, value }) => {
        if (!member || value?.kind !== 'function') return [];
        const home =
          `${other.file} ${nameOf(child(classOf(value) ?? value, 'name', 'type'), other.text)}`.toLowerCase();
        return !STANDARD.test(name) || (owner.length > 3 && home.includes(owner)) ? value : [];
      });
    return this.byName(document, name, pattern, MAX_FILES, pick, document.slice(callee.children[0] ?? callee));
  }

  /** Follows an expression through variables, modules and objects, for as long as the language's rules say where. */
  private async evaluate(document: Document, node: Node, keys: string[], depth: number): Promise<FoundNode[]> {
    if (depth > 2 * MAX_DEPTH) return [];
    const each = async (list: { document: Document; binding: Binding; keys: string[] }[]) => {
      const found: FoundNode[] = [];
      for (const { document, binding, keys } of list.slice(0, 4)) {
        if (binding.value)
          found.push(...(await this.evaluate(document, binding.value, [...binding.keys, ...keys], depth + 1)));
      }
      return found;
    };
    const members = (bindings: Binding[]) =>
      each(bindings.map((binding) => ({ document, binding, keys: keys.slice(1) })));
    if (isSelf(document, node))
      return keys[0] === undefined ? [] : members(membersOf(document, classOf(node), keys[0]));
    switch (node.kind) {
      case 'function':
        return keys.length === 0 || keys[0] === 'bind' ? [{ document, node, doubt: 0 }] : [];
      case 'class':
        return keys[0] === undefined ? [{ document, node, doubt: 0 }] : members(membersOf(document, node, keys[0]));
      case 'name':
        return each(await this.variable(document, node, keys));
      case 'member': {
        const chain = chainOf(document, node);
        return chain.base === node ? [] : this.evaluate(document, chain.base, [...chain.keys, ...keys], depth + 1);
      }
      case 'object': {
        const shorthand = node.children.find((inner) => inner.kind === 'name' && document.slice(inner) === keys[0]);
        if (shorthand) return this.evaluate(document, shorthand, keys.slice(1), depth + 1);
        return members(document.bindings(keys[0] ?? '').filter((binding) => binding.node.parent === node));
      }
      case 'call': {
        // With no keys, this is a wrapper such as `memoize(fn)`. With keys, it may make an object of a class.
        const wrapped = argumentsOf(node).findLast(({ kind }) => kind === 'function');
        const callee = calleeOf(node);
        if (keys.length === 0) return wrapped ? [{ document, node: wrapped, doubt: 0 }] : [];
        const [made] = callee ? await this.evaluate(document, callee, [], depth + 1) : [];
        return made?.node.kind === 'class' ? this.evaluate(made.document, made.node, keys, depth + 1) : [];
      }
      default:
        return [];
    }
  }

  /** The calls that may run a function. */
  async callers(document: Document, func: Node): Promise<FoundNode[]> {
    const own = functionName(func, document.text) || wrapperName(document, func);
    const isConstructor = own === document.outline.grammar?.constructorName;
    const target = (isConstructor && classOf(func)) || func;
    const name = isConstructor ? nameOf(child(target, 'name'), document.text) : own;
    const isMain = !name || name === 'exports';
    if (isMain && document.outline.grammar?.modules?.mainExport?.(document.outline.root!, document.text) !== func)
      return [];
    const isMethod = !isConstructor && document.bindings(name).some(({ member, value }) => member && value === func);
    const spelling = isMain ? document.file.replace(/^.*\/|\.\w+$/g, '') : name;
    const calls = await this.byName(
      document,
      spelling,
      wordPattern(spelling, isMethod ? '[.:]' : '', isMain ? '' : '(?:\\s*[(<]|\\?\\.\\(| as )'),
      MAX_CALLER_FILES,
      (other) => {
        const aliases = other
          .derived(importsOf)
          .filter((one) => (isMain ? one.module.includes(spelling) : one.name === name));
        return [...new Set([name, ...aliases.map(({ local }) => local)])]
          .flatMap((local) => mentionsOf(other, local))
          .map((mention) => memberNamedBy(other, mention) ?? mention)
          .flatMap((callee) => (isCalled(callee) ? callee.parent! : []));
      },
    );
    const found: FoundNode[] = [];
    for (const call of calls) {
      const known = await this.evaluate(call.document, calleeOf(call.node)!, [], 0);
      const receiver = receiverOf(call.node);
      if (known.some(({ node }) => node === target)) found.push({ ...call, doubt: 0 });
      // A call on `self` may reach a subclass, and a call on an unknown object may reach any class.
      else if (
        isMethod &&
        receiver &&
        (known.length === 0 || (isSelf(call.document, receiver) && call.document !== document))
      ) {
        if (
          !STANDARD.test(name) ||
          (await this.callables(call.document, calleeOf(call.node)!)).some(({ node }) => node === func)
        )
          found.push(call);
      }
    }
    return found;
  }

  /** The calls to which the program hands a function, by itself or in a list, or an object that acts as the function. */
  hosts(document: Document, func: Node): Promise<FoundNode[]> {
    const own = functionName(func, document.text);
    const name = own === CALL_METHOD ? nameOf(child(classOf(func) ?? func, 'name'), document.text) : own;
    if (!name) return Promise.resolve([]);
    const isVisible = (other: Document) =>
      other === document ||
      other.derived(importsOf).some((one) => one.name === name || document.file.includes(one.local));
    return this.byName(document, name, wordPattern(name), 3, (other) =>
      (isVisible(other) ? mentionsOf(other, name) : []).flatMap((mention) => {
        let given = memberNamedBy(other, mention) ?? mention;
        if (own === CALL_METHOD && isCalled(given)) given = given.parent!;
        while (given.parent?.kind === 'list') given = given.parent;
        return given.parent?.kind === 'arguments' ? given.parent.parent! : [];
      }),
    );
  }

  /** The expressions such as `a.name` through which code changes a field of this name, in any class. */
  fieldUses(from: Document, name: string): Promise<FoundNode[]> {
    const pattern = wordPattern(
      name,
      '',
      `(?:(?:\\[.*\\])?\\.(?:${CHANGING_METHODS})\\(|(?<=\\.\\w+)(?:\\[.*\\])?\\s*\\+?=[^=>])`,
      'mi',
    );
    return this.byName(from, name, pattern, MAX_FILES, (document) => {
      const unpacked = document.bindings(name).filter(({ keys }) => keys.at(-1) === name);
      return [...fieldUsesIn(document, name), ...unpacked.flatMap((binding) => usesOf(document, binding))];
    });
  }

  /** The functions that listen for the event that a call such as `emit('name', value)` sends. */
  async listeners(from: Document, call: Node): Promise<FoundNode[]> {
    const [event] = argumentsOf(call);
    if (event?.kind !== 'string' || !/^(?:emit|publish|dispatch)$/.test(nameOf(calleeOf(call), from.text))) return [];
    const name = from.slice(event).slice(1, -1);
    const handed = await this.byName(from, name, wordPattern(name), MAX_FILES, (document) =>
      ['on', 'once', 'addListener', 'subscribe']
        .flatMap((method) => mentionsOf(document, method))
        .flatMap((mention) => {
          const [heard, listener] = argumentsOf(enclosing(mention, 'call') ?? mention);
          return heard && listener && document.slice(heard).slice(1, -1) === name ? listener : [];
        }),
    );
    return (await Promise.all(handed.map(({ document, node }) => this.evaluate(document, node, [], 0)))).flat();
  }

  /** The getters and the fields with a first value that have this name, in any class. */
  fields(from: Document, name: string): Promise<FoundNode[]> {
    return this.byName(
      from,
      name,
      wordPattern(name, '(?:\\b(?:def|get) |^[ \\t]+)', '(?:\\(|\\b[^\\n(]*= )'),
      MAX_FILES,
      (document) =>
        document
          .bindings(name)
          .flatMap(({ member, node, value, scope }) => (member && !scope && node.kind !== 'pair' && value) || []),
    );
  }

  private async byName(
    from: Document,
    name: string,
    pattern: RegExp,
    limit: number,
    pick: (document: Document) => Node[],
    object = '',
  ): Promise<FoundNode[]> {
    const all = this.mentioning(from, name, pattern);
    // Of many classes with such a method, `skills.list()` likely means the one in a file named for skills.
    const words = spaced(object.slice(-60)).split(' ');
    const namesakes = all.length > 2 && object ? this.program.namesakes(words, name, pattern).slice(0, 2) : [];
    const entries = [...new Set([...namesakes, ...all])];
    const found: FoundNode[] = [];
    for (const entry of entries.slice(0, limit)) {
      const document = await this.open(entry);
      const doubt = this.doubtOf(from, entry, namesakes.includes(entry) ? 2 : entries.length);
      if (document) found.push(...pick(document).map((node) => ({ document, node, doubt })));
    }
    return found;
  }

  /** A name is weaker evidence the more files have it, and the further away this one is. */
  private doubtOf(from: Document, entry: IndexedFile, rivals: number): number {
    return 0.5 + (Math.log2(rivals) * Math.min(4, this.program.distance(from, entry))) / 4;
  }
}

/** The fields and methods of a class that have a name. In a language with no classes, those of the whole file. */
export function membersOf(document: Document, owner: Node | undefined, name: string): Binding[] {
  return document.bindings(name).filter(({ member, node, scope }) => {
    if (!member) return false;
    // A struct is given its fields by name, anywhere in the file.
    if (node.kind === 'pair') return !document.outline.grammar?.constructorName && node.parent?.kind === 'arguments';
    const isOwn =
      !scope || node.kind === 'function' || isSelf(document, chainOf(document, node.children[0] ?? node).base);
    return isOwn && (!owner || !document.outline.grammar?.constructorName || contains(owner, node));
  });
}

export function fieldUsesIn(document: Document, name: string): Node[] {
  return mentionsOf(document, name).flatMap((mention) => memberNamedBy(document, mention) ?? []);
}

/** Whether a variable only holds what `require` or `import()` gives. */
function isLoaded(document: Document, { value }: Binding): boolean {
  return value?.kind === 'call' && /^(?:require|import)\(/.test(document.text.slice(value.start, value.start + 8));
}

/** The name of `wrapped` in `const wrapped = memoize(() => …)`. */
function wrapperName(document: Document, func: Node): string {
  const holder =
    func.parent?.kind === 'arguments' && !enclosing(func, 'function') ? func.parent.parent?.parent : undefined;
  return holder?.kind === 'assign' ? nameOf(holder.children[0], document.text) : '';
}
