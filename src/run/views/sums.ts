type Row = Record<string, string | number | undefined>;

/** Rows that agree in their texts become one, with their numbers added. Each counts as often as `times` says. */
export function summed<Part extends Row>(parts: readonly Part[], times: (index: number) => number = () => 1): Part[] {
  const totals = new Map<string, Part>();
  parts.forEach((part, index) => {
    const weight = times(index);
    if (weight === 0) return;
    let key = "";
    for (const name in part) if (typeof part[name] === "string") key += `${part[name]}\0`;
    const known: Row | undefined = totals.get(key);
    const total: Row = known ?? totals.set(key, { ...part }).get(key) ?? {};
    for (const name in part) {
      const value = part[name];
      if (typeof value === "number") total[name] = Number(known?.[name] ?? 0) + value * weight;
    }
  });
  return [...totals.values()];
}

export function median(values: readonly number[]): number {
  const sorted = Float64Array.from(values).sort();
  const middle = (sorted.length - 1) / 2;
  return Math.round(((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2);
}
