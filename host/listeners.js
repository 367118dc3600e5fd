// A cheaper way to listen, for the events that come with every tool call or turn.

/**
 * The host calls a listener through a proxy that traces each argument, after binding it anew for each event.
 * One that needs neither `this` nor a service from its arguments can do without both.
 * @template {Function} T
 * @param {T} listener
 * @returns {T}
 */
export const direct = (listener) => Object.assign(listener, { bind: () => listener });
