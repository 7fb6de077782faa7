/** What the readers of the logs that are open together have in common. It lives as long as those logs do. */
export class SharedState {
  private readonly values = new Map<() => unknown, unknown>();

  /** The one value that this function makes for these logs. */
  get<T>(make: () => T): T {
    if (!this.values.has(make)) this.values.set(make, make());
    return this.values.get(make) as T;
  }
}
