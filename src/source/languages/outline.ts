import type { TextSpan } from '../text/flat';
import type { Template } from '../text/template';
import type { Grammar, Node } from './syntax';

/** A name that the code gives to something. */
export interface Binding {
  name: string;
  /** The assignment, pair, declaration, loop or function. */
  node: Node;
  value?: Node;
  /** Where the name is taken out of a larger value: the keys that lead to it. */
  keys: string[];
  /** The function that it is local to. */
  scope?: Node;
  /** It is a key or a field, so it is reached through some object. */
  member: boolean;
}

/** What is known of a file's content. */
export interface Outline {
  templates: Template[];
  /** Only parsed languages have the rest. */
  grammar?: Grammar;
  root?: Node;
  bindings?: Binding[];
  comments?: TextSpan[];
}
