const ANTHROPIC_ID = /^msg_(?:[a-z]+_)?01\w{20,}$/;

/**
 * The key of a Claude Code call, the same in transcripts and raw bodies. Anthropic's message id is enough, and must
 * be, as side questions copy replies under another request id. A gateway's may be the same for every reply.
 */
export function replyKey(messageId: string | undefined, distinction: string | number | undefined): string {
  return messageId !== undefined && ANTHROPIC_ID.test(messageId) ? messageId : `${messageId}|${distinction}`;
}
