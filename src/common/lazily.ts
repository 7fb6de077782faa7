/** A value that is worked out on first use. */
export function lazily<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return () => (made ??= [make()])[0];
}
