// The model's wire formats: chat completions for host 0.1, and messages for 0.2.
// `read` gives a request as `{role, text}` entries, the system prompt first. `write` streams a reply.

const textOf = (content) => (Array.isArray(content) ? content.map((part) => part.text).join('') : (content ?? ''));

const chatCompletions = {
  read: ({ messages }) => messages.map(({ role, content }) => ({ role, text: textOf(content) })),

  write({ calls, text, isCutOff }) {
    const toolCall = ({ id, name, json }, index) => ({
      index,
      id,
      type: 'function',
      function: { name, arguments: json },
    });
    const delta = { content: text, tool_calls: calls?.map(toolCall) };
    const events = [
      { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
      {
        choices: [{ index: 0, delta: {}, finish_reason: isCutOff ? 'length' : calls ? 'tool_calls' : 'stop' }],
        usage: { prompt_tokens: 1000, completion_tokens: 20 },
      },
    ];
    return `${events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('')}data: [DONE]\n\n`;
  },
};

const messages = {
  read(body) {
    const entry = (role, block) =>
      block.type === 'tool_result' ? { role: 'tool', text: textOf(block.content) } : { role, text: block.text ?? '' };
    const entries = ({ role, content }) =>
      Array.isArray(content) ? content.map((block) => entry(role, block)) : [{ role, text: content }];
    return [{ role: 'system', text: textOf(body.system) }, ...body.messages.flatMap(entries)];
  },

  write({ calls, text, isCutOff }) {
    const said = [
      { type: 'text', text: '' },
      { type: 'text_delta', text },
    ];
    const called = ({ id, name, json }) => [
      { type: 'tool_use', id, name, input: {} },
      { type: 'input_json_delta', partial_json: json },
    ];
    const blocks = [...(text === undefined ? [] : [said]), ...(calls ?? []).map(called)];
    const usage = { input_tokens: 1000, output_tokens: 0 };
    const events = [
      { type: 'message_start', message: { id: 'reply', type: 'message', role: 'assistant', content: [], usage } },
      ...blocks.flatMap(([content_block, delta], index) => [
        { type: 'content_block_start', index, content_block },
        { type: 'content_block_delta', index, delta },
        { type: 'content_block_stop', index },
      ]),
      {
        type: 'message_delta',
        delta: { stop_reason: isCutOff ? 'max_tokens' : calls ? 'tool_use' : 'end_turn' },
        usage: { output_tokens: 20 },
      },
      { type: 'message_stop' },
    ];
    return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
  },
};

export const protocolAt = (url) => (url.includes('/messages') ? messages : chatCompletions);
