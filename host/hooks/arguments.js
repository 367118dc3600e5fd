// Measures a call's arguments without copying them.

/** Each value counts for at least this much, so that a long list of tiny values is large too. */
const VALUE_CHARS = 32;
const MAX_DEPTH = 64;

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
 * A call's arguments, or undefined if they are too large, in which case the core never counts the call as a repeat.
 * @param {unknown} given
 * @param {number} maxChars
 */
export const boundedArguments = (given, maxChars) => (roomAfter(given, maxChars, 0) >= 0 ? given : undefined);
