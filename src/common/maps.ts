/** Adds a value to the list that a map holds for a key. */
export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** The items by key, in their order. */
export function groupBy<K, V>(items: readonly V[], keyOf: (item: V) => K): Map<K, V[]> {
  const lists = new Map<K, V[]>();
  const firstKey = items[0] === undefined ? undefined : keyOf(items[0]);
  const other = items.findIndex((item) => keyOf(item) !== firstKey);
  // Often all have one key. Copying them at once leaves none of the garbage that a growing list does.
  if (items.length > 0) lists.set(firstKey as K, items.slice(0, other < 0 ? undefined : other));
  for (let at = other; at >= 0 && at < items.length; at++) append(lists, keyOf(items[at] as V), items[at] as V);
  return lists;
}
