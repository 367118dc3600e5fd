// A plugin that asks once for a correction when a turn would end with a draft.

export const name = 'answer-checker';

export function apply(ctx) {
  const drafts = new Set();
  ctx.on('session/event', ({ id }, { type, data }) => {
    if (type === 'assistant/message' && data.message.content[0]?.text?.startsWith('DRAFT')) drafts.add(id);
  });
  ctx.on('agent/turn-stopping', ({ agent }) => {
    if (!drafts.delete(agent.id)) return;
    const content = [{ type: 'text', text: 'That is only a draft. Correct it.' }];
    agent.steer({ id: crypto.randomUUID(), role: 'user', content, source: { kind: name } });
  });
}
