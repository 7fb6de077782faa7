import type { Block } from './block';

/** A constructor that returns an object makes that object the `this` of a subclass, whose private fields it then gets. */
// oxlint-disable-next-line typescript/no-extraneous-class
class Existing {
  constructor(object: object) {
    return object;
  }
}

/**
 * Keeps an element's blocks on the element itself, in a private field that no other code sees. The log reader hands over
 * a repeated element as the same object, so it is hashed once. A `WeakMap` would do the same, but keeps the blocks of
 * dead elements until a full collection.
 */
export class ElementBlocks extends Existing {
  readonly #blocks: Block[];

  private constructor(element: object, blocks: Block[]) {
    super(element);
    this.#blocks = blocks;
  }

  static of(element: object, read: (element: object) => Block[]): Block[] {
    return (#blocks in element ? element : new ElementBlocks(element, read(element))).#blocks;
  }
}
