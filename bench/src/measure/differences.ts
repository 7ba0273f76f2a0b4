/** Says how two unordered lists differ, counting repeats: nothing if they are equal, else one message. */
export function differences(subject: string, actual: string[], expected: string[]): string[] {
  const surplus = new Map<string, number>();
  for (const item of actual) surplus.set(item, (surplus.get(item) ?? 0) + 1);
  for (const item of expected) surplus.set(item, (surplus.get(item) ?? 0) - 1);
  const describe = (label: string, sign: number) => {
    const items = [...surplus].filter(([, count]) => Math.sign(count) === sign).map(([item]) => item);
    return items.length > 0
      ? [`${items.length} ${label}, such as ${JSON.stringify(items.sort()[0].slice(0, 200))}`]
      : [];
  };
  const parts = [...describe('missing', -1), ...describe('extra', 1)];
  return parts.length > 0 ? [`${subject}: ${parts.join('; ')}`] : [];
}
