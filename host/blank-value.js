// A turn can be concluded only by a successful result, whose value must fit the tool's schema.

/** @type {Record<string, unknown>} */
const BLANKS = { string: '', number: 0, integer: 0, boolean: false, array: [] };

/**
 * The least value that fits a JSON schema.
 * @param {any} schema
 * @returns {unknown}
 */
export function blankValue(schema) {
  if ('const' in schema) return schema.const;
  if (schema.enum) return schema.enum[0];
  // The host's tools put their ordinary, foreground form last.
  if (schema.oneOf) return blankValue(schema.oneOf.at(-1));
  if (schema.type !== 'object') return BLANKS[schema.type] ?? null;
  /** @type {string[]} */
  const required = Array.isArray(schema.required) ? schema.required : [];
  return Object.fromEntries(required.map((key) => [key, blankValue(schema.properties?.[key] ?? {})]));
}
