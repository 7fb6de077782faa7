/** A value that is worked out on first use. */
export function lazily<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return () => (made ??= [make()])[0];
}

/** Wraps a function that is mostly asked what it was asked last. */
export function rememberingLast<K, V>(work: (key: K) => V): (key: K) => V {
  let last: { key: K; value: V } | undefined;
  return (key) => (last && last.key === key ? last : (last = { key, value: work(key) })).value;
}
