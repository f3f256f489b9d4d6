export function grouped<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export function remembered<Value>(known: Map<string, Value>, key: string, find: () => Value): Value {
  const value = known.get(key) ?? find();
  known.set(key, value);
  return value;
}

/** Gives the function that tells a value's place in `list`, and adds it where no equal one is there. */
export function placesIn<Value>(list: Value[]): (value: Value) => number {
  let places: Map<string, number> | undefined;
  return (value) => {
    places ??= new Map(list.map((known, place) => [JSON.stringify(known), place]));
    return remembered(places, JSON.stringify(value), () => list.push(value) - 1);
  };
}
