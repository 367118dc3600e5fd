// Writes JSON that the core can read.

/**
 * Rust's JSON reader rejects a lone surrogate, which `JSON.stringify` writes as an escape.
 * @param {unknown} value
 * @param {(key: string, value: unknown) => unknown} [replacer]
 */
export function toJson(value, replacer) {
  const json = JSON.stringify(value ?? null, replacer);
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\(?:\\|ud[89a-f][0-9a-f]{2})/g, (escape) => (escape === '\\\\' ? escape : '\ufffd'));
}
