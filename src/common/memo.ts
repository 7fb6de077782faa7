/** Keeps one large value, for as long as memory allows. */
export class WeakLast<K, V> {
  /** One box for all values: each target of a `WeakRef` lives to the end of the task, and a task may go through a whole log. */
  private box: WeakRef<{ key: K; value: V }> | undefined;

  get(key: K, make: () => V): V {
    const box = this.box?.deref();
    if (box && box.key === key) return box.value;
    const made = { key, value: make() };
    if (box) Object.assign(box, made);
    else this.box = new WeakRef(made);
    return made.value;
  }
}
