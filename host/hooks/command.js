// The `/wait-guard` command, which is also how the plugin shows a person something in a client without the strip.

/** @import { Agent } from '../types.js' */
/** @import { Mount } from '../mount.js' */

/**
 * To show a note, the plugin runs its own command. The handler recognises such a run by its signal, and answers with
 * the note that is kept here.
 * @type {WeakMap<AbortSignal, string>}
 */
const notes = new WeakMap();

/** @type {WeakMap<Mount, {commands: unknown, description: string, withdraw(): void}>} */
const registrations = new WeakMap();

/**
 * The host keeps the description that it was given, and the card can change the language.
 * @param {Mount} mount
 */
export function describeCommandAgain(mount) {
  const registration = registrations.get(mount);
  if (!registration || registration.description === mount.setup.commandDescription) return;
  registration.withdraw();
  registerCommand(mount, registration.commands);
}

/**
 * @param {Mount} mount
 * @param {any} commands
 */
export function registerCommand(mount, commands) {
  const description = mount.setup.commandDescription;
  const withdraw = commands.register({
    name: 'wait-guard',
    description,
    input: { hint: '[status|on|observe|off|help]' },
    /** @param {{agent: Agent, rawInput?: string, signal: AbortSignal}} invocation */
    handler({ agent, rawInput = '', signal }) {
      const note = notes.get(signal);
      if (note !== undefined) return { kind: 'success', text: note };
      const { reply } = mount.agents.guardian(agent).send(agent.id, { command: { input: rawInput } });
      return { kind: reply?.ok ? 'success' : 'error', text: reply?.text ?? '[wait-guard] failed; see stderr' };
    },
  });
  registrations.set(mount, { commands, description, withdraw });
}

/**
 * Shows the person a note. A command's result is the only thing that a client shows and the model does not read.
 * @param {Mount} mount
 * @param {Agent} agent
 * @param {string} text
 */
export function show(mount, agent, text) {
  const commands = mount.ctx.get('commands');
  // A headless run has no client.
  if (!commands || mount.ctx.get('headlessStartup')) console.error(`[wait-guard] ${text.replaceAll('\n', ' ')}`);
  const { signal } = new AbortController();
  notes.set(signal, text);
  Promise.resolve(commands?.execute(agent, '/wait-guard', [], signal)).catch((error) => mount.report('show', error));
}
