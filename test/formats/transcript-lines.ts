import { at, claudeUsage, messageId } from './read-log';

/** Writes the lines of a Claude Code transcript, each the child of the one before unless told otherwise. */
export function transcript(common = {}) {
  let count = 0;
  const line = (fields, more) => ({
    parentUuid: count === 0 ? null : `${common.agentId ?? 'u'}${count}`,
    isSidechain: false,
    ...fields,
    uuid: `${common.agentId ?? 'u'}${++count}`,
    timestamp: at(count),
    sessionId: 'session',
    ...common,
    ...more,
  });
  return {
    user: (content = 'Go on.', more = {}) => line({ type: 'user', message: { role: 'user', content } }, more),
    reply: (n, counts, { message = {}, ...more } = {}) =>
      line(
        {
          message: {
            model: 'claude-opus-5-5',
            id: messageId(n),
            role: 'assistant',
            content: [{ type: 'text', text: `Reply ${n}.` }],
            usage: claudeUsage(...counts),
            ...message,
          },
          requestId: `req_${n}`,
          type: 'assistant',
        },
        more,
      ),
    boundary: () => line({ type: 'system', subtype: 'compact_boundary' }, { parentUuid: null }),
  };
}
