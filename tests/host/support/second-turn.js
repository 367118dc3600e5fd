// A plugin that gives a headless run a second turn.

export const name = 'second-turn';

export function apply(ctx) {
  const withdraw = ctx.on('agent/turn-stopping', ({ agent }) => {
    withdraw();
    const content = [{ type: 'text', text: 'Go on.' }];
    agent.followup({ id: crypto.randomUUID(), role: 'user', content, source: { kind: 'user' } });
  });
}
