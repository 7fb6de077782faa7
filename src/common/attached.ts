/** Makes `this` the given object, so that a subclass puts its private field there. */
class Onto {
  constructor(target: object) {
    return target;
  }
}

/**
 * A `WeakMap` that keeps each value in a private field of its key. Nothing else can see the field, a look-up is one
 * load, and the collector has no table to trace, which a `WeakMap` of every message in a log makes slow.
 */
export function attached<T>(): { get(key: object): T | undefined; set(key: object, value: T): void } {
  return class Attached extends Onto {
    #value: T | undefined;

    static get(key: object): T | undefined {
      return #value in key ? key.#value : undefined;
    }

    static set(key: object, value: T): void {
      (#value in key ? key : new Attached(key)).#value = value;
    }
  };
}
