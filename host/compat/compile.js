// Parses a failed program again, as the host did, to find the line and column that the host's error leaves out.

import module from 'node:module';
import vm from 'node:vm';

/**
 * @param {string} code
 * @param {boolean} isFunctionBody false for the format that has no wrapper
 * @returns {import('../protocol.js').Compiled | null} null where this Node cannot strip types
 */
export function compile(code, isFunctionBody) {
  if (typeof module.stripTypeScriptTypes !== 'function') return null;
  let script;
  try {
    script = stripTypesQuietly(isFunctionBody ? wrap(code) : code);
  } catch (error) {
    return { error: locate(error, isFunctionBody ? 1 : 0, true) };
  }
  try {
    // Compiled only, never run.
    new vm.Script(`'use strict'; ${isFunctionBody ? script : wrap(script)}`);
    return { error: null };
  } catch (error) {
    return { error: locate(error, 1, false) };
  }
}

/**
 * Node prints a warning the first time that this function is used. A host that uses it has printed that already. On
 * any other host, the plugin must not be the cause of a new line on stderr.
 * @param {string} code
 */
function stripTypesQuietly(code) {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return module.stripTypeScriptTypes(code);
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** @param {string} body */
const wrap = (body) => `async function program() {\n${body}\n}`;

/**
 * Both parsers open the stack with `name:LINE`, then quote the source with a line of carets.
 * @param {unknown} error
 * @param {number} wrapperLines
 * @param {boolean} countsCells
 * @returns {import('../protocol.js').CompileError}
 */
function locate(error, wrapperLines, countsCells) {
  const { message, stack = '' } = /** @type {Error} */ (error);
  const [heading, ...quoted] = stack.slice(0, stack.lastIndexOf('\nSyntaxError')).split('\n');
  const line = Number(/:(\d+)$/.exec(heading)?.[1]) - wrapperLines;
  const column = quoted.find((text) => /^\s*\^+\s*$/.test(text))?.indexOf('^');
  return { message, line: Number.isNaN(line) ? null : Math.max(line, 1), column, countsCells };
}
