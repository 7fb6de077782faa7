/** Makes something of a record's part, which is an object or an array. It may derive the inner parts through `derived`. */
export type Derivation<Part extends object, Result extends object> = (part: Part, derived: DerivedParts) => Result;

/** What readers have made of the parts of records. A part that repeats gets the same result, so it is hashed once. */
export class DerivedParts {
  private readonly results = new Map<unknown, WeakMap<object, object>>();

  of<Part extends object, Result extends object>(part: Part, derive: Derivation<Part, Result>): Result {
    let results = this.results.get(derive);
    if (!results) this.results.set(derive, (results = new WeakMap()));
    let result = results.get(part);
    if (!result) results.set(part, (result = derive(part, this)));
    return result as Result;
  }
}
