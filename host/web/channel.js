// The routes by which the browser half asks the host half. Each generation of the host offers them in its own way.

/**
 * @param {any} connection the host's service, which turns away requests from other sites
 * @param {string} channel
 * @param {'trusted-host' | 'loopback'} authority who may call on host rc.8. Later hosts ask every caller for a token.
 * @param {Record<string, (payload: unknown) => unknown>} routes what one of them throws is sent back as its answer
 */
export function openChannel(connection, channel, authority, routes) {
  /** @type {(name: string, payload: unknown) => Promise<object>} */
  const answer = async (name, payload) => {
    try {
      if (!Object.hasOwn(routes, name)) throw new Error('there is no such route');
      return { ok: true, value: (await routes[name](payload)) ?? null };
    } catch (error) {
      return { ok: false, error: { code: 'internal', message: String(Object(error).message), details: {} } };
    }
  };
  if (!connection.fetch?.register) return connection.rpc.handle(`/${channel}`, answer, { authority });
  for (const name of Object.keys(routes)) {
    /** @param {Request} request */
    const fetch = async (request) => {
      const { rpcId, payload } = Object(await request.json().catch(() => null));
      return Response.json({ type: 'server-response', rpcId, result: await answer(name, payload) });
    };
    connection.fetch.register({ path: `/api/${channel}/${name}`, methods: ['POST'], requestBody: 'buffered', fetch });
  }
}
