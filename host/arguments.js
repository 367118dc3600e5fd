// Measures a call's arguments without copying them.

/** More than a model can write in one call. Each value and key counts for at least `VALUE_CHARS`. */
const MAX_CHARS = 2 ** 21;
const VALUE_CHARS = 32;
const MAX_DEPTH = 64;
/** Of a longer text, a sketch takes in this many characters, evenly spaced. */
const SKETCHED_CHARS = 64;

/**
 * @param {unknown} value
 * @param {number} room
 * @param {number} depth
 * @returns {number} the room that is left, which is negative if there was too little
 */
function roomAfter(value, room, depth) {
  if (typeof value === 'string') return room - VALUE_CHARS - value.length;
  room -= VALUE_CHARS;
  if (typeof value !== 'object' || value === null) return room;
  if (depth === MAX_DEPTH) return -1;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && room >= 0; at++) room = roomAfter(value[at], room, depth + 1);
    return room;
  }
  for (const key in value) {
    room = roomAfter(/** @type {Record<string, unknown>} */ (value)[key], room - key.length, depth + 1);
    if (room < 0) break;
  }
  return room;
}

/**
 * A call's arguments, or undefined if they are too large, which makes the call a new one.
 * @param {unknown} given
 */
export const boundedArguments = (given) => (roomAfter(given, MAX_CHARS, 0) >= 0 ? given : undefined);

/**
 * A small number that is equal for equal JSON, whatever the order of its keys, and seldom otherwise.
 * @param {unknown} value within the bounds above
 * @param {string[]} [leftOut] keys of the outermost object
 * @returns {number}
 */
export function sketch(value, leftOut) {
  let sum = 0;
  if (typeof value === 'object' && value !== null) {
    for (const key in value) {
      if (leftOut?.includes(key)) continue;
      sum += mix(sketch(key), sketch(/** @type {Record<string, unknown>} */ (value)[key]));
    }
    return mix(sum, 0);
  }
  const text = String(value);
  const stride = Math.ceil(text.length / SKETCHED_CHARS);
  for (let at = text.length - 1; at >= 0; at -= stride) sum = mix(sum, text.charCodeAt(at));
  return mix(sum, text.length);
}

/**
 * @param {number} first
 * @param {number} second
 */
function mix(first, second) {
  const product = Math.imul(Math.imul(first, 31) + second, 0x9e3779b1);
  return (product ^ (product >>> 15)) >> 1;
}
