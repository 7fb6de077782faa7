/** Something that never changes, so that what is worked out from it can be kept for as long as it lives. */
export class Derivable {
  private readonly facts = new Map<unknown, unknown>();

  /** What a function makes of this object. The function runs once. */
  derived<T>(derive: (from: this) => T): T {
    if (!this.facts.has(derive)) this.facts.set(derive, derive(this));
    return this.facts.get(derive) as T;
  }
}
