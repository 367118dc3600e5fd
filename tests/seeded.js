/** A small seeded generator (Park and Miller's), so that a failing run can be repeated. */
export function seeded(seed) {
  let state = (seed * 7919) % 2_147_483_647 || 1;
  const below = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
  return { below, pick: (items) => items[below(items.length)] };
}
