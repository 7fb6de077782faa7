import { t } from '@vscode/l10n';
import type { Evidence } from '../analysis/results';
import type { Cause } from '../common/causes';
import { visibleLine } from '../common/visible';
import { duration, exact } from './numbers';

interface CauseWords {
  /** For a filter or a legend. */
  name(): string;
  /** A heading, where the evidence makes a better one than the name. */
  title?(evidence: Evidence): string | undefined;
  /** What happened, quoting what changed. */
  summary(evidence: Evidence): string;
  advice(evidence: Evidence): string;
}

const quote = (text = '') => `“${visibleLine(text)}”`;
const value = (text?: string) => (text ? quote(text) : t('its default'));

function place({ tier, name }: Evidence): string {
  if (tier === 'tools') return t('the tool {0}', quote(name));
  return tier === 'system' ? t('the system prompt') : t('a message');
}

function change(evidence: Evidence): string {
  const { before, after } = evidence;
  if (!before) return t('{0} was added to {1}.', quote(after), place(evidence));
  if (!after) return t('{0} was removed from {1}.', quote(before), place(evidence));
  return t('{0} became {1} in {2}.', quote(before), quote(after), place(evidence));
}

/** For a cause that is known without the text that would show it. */
function unseen(evidence: Evidence, sentence: string): string | undefined {
  return evidence.variant === 'usage-only' ? sentence : undefined;
}

const moveValue = () => t('Move the value to the newest message, and keep that message in the history as it was sent.');

/** What to do about cache counts that are zero or missing. */
function checkCounts({ server }: Evidence): string {
  if (server === 'vllm')
    return t('Start vLLM with --enable-prompt-tokens-details, so that it reports its cache reads.');
  if (server === 'sglang') return t('Start SGLang with --enable-cache-report, so that it reports its cache reads.');
  if (server === 'ollama') return t('Update Ollama. Only newer versions report their cache reads.');
  if (!server) return t('Compare these counts with the gateway’s bill, or test the gateway with “cacheblame probe”.');
  return t(
    'Make the server report its cache reads. vLLM needs --enable-prompt-tokens-details, SGLang needs --enable-cache-report, and Ollama needs a recent version.',
  );
}

/** Whether the finding may come only from counts that the endpoint left out or set to zero. */
const doubtsCounts = ({ assumed }: Evidence) => assumed?.includes('counts') === true;

const neverHitsTitle = ({ variant }: Evidence) => (variant === 'never-hits' ? t('The cache never hits') : undefined);
const neverHits = ({ variant }: Evidence) =>
  variant === 'never-hits' ? t('The prompt repeats, but this endpoint has never reported a cache read.') : undefined;

export const causeWords: Record<Cause, CauseWords> = {
  'volatile-time': {
    name: () => t('Clock in the prompt'),
    title: (e) => (e.tier === 'system' ? t('Clock in the system prompt') : undefined),
    summary: change,
    advice: ({ after = '' }) =>
      `${moveValue()} ${/\d:\d|\d{10}/.test(after) ? t('You can also compute it once per conversation, or give only the date.') : t('You can also compute it once per conversation.')}`,
  },
  'volatile-id': {
    name: () => t('Changing id in the prompt'),
    title: (e) => (e.tier === 'system' ? t('Changing id in the system prompt') : undefined),
    summary: change,
    advice: () => `${t('Leave the id out of the prompt if the model does not need it.')} ${moveValue()}`,
  },
  'system-changed': {
    name: () => t('System prompt changed'),
    title: (e) => (e.tier === 'messages' ? t('Changing text before static text') : undefined),
    summary: (e) => unseen(e, t('The provider reports that the system prompt changed.')) ?? change(e),
    advice(e) {
      if (e.variant === 'usage-only') return t('Keep the system prompt the same for the whole conversation.');
      if (e.variant === 'reordered') return t('The same items came in another order. Sort them before you send them.');
      if (e.variant === 'between-runs')
        return t('Make this text the same in every process, or move it to the first message.');
      if (e.variant === 'per-conversation') {
        return t(
          'Put a placeholder here and give the value in the first message, or move it below the static text and a breakpoint.',
        );
      }
      if (!e.before || !e.after) {
        return t(
          'Send this text in the newest message instead. If it is a conditional section, you can also word it so that it is always present.',
        );
      }
      return moveValue();
    },
  },
  'tools-reordered': {
    name: () => t('Tools reordered'),
    summary: (e) =>
      t('The same tools came in another order: {0} took the place of {1}.', quote(e.after), quote(e.before)),
    advice: () => t('Sort the tools by name before sending them.'),
  },
  'tools-changed': {
    name: () => t('Tools changed'),
    summary(e) {
      if (e.variant === 'usage-only') return t('The provider reports that the tools changed.');
      const several = (e.count ?? 0) > 1;
      if (e.variant === 'added' && several) return t('{0} tools were added: {1}.', e.count ?? 0, quote(e.name));
      if (e.variant === 'removed' && several) return t('{0} tools were removed: {1}.', e.count ?? 0, quote(e.name));
      if (e.variant === 'added') return t('The tool {0} was added.', quote(e.name));
      if (e.variant === 'removed') return t('The tool {0} was removed.', quote(e.name));
      return change(e);
    },
    advice: (e) =>
      e.variant && e.variant !== 'reordered'
        ? t(
            'Send the same tools on every request. If a tool is only needed later, use deferred loading. If a tool must not be used, say so in a message.',
          )
        : t('Keep tool definitions fixed, and put what changes in a tool result or the newest message.'),
  },
  'key-order': {
    name: () => t('JSON keys reordered'),
    summary: (e) =>
      t('Equal JSON came with its keys in another order: {0} became {1}.', quote(e.before), quote(e.after)),
    advice: () => t('Keep the JSON exactly as it was first sent, or sort its keys from the first request on.'),
  },
  whitespace: {
    name: () => t('Whitespace changed'),
    summary: (e) => `${t('Only whitespace or Unicode form differs.')} ${change(e)}`,
    advice: () =>
      t('Trim and normalise the text once, before you first send it. After that, send exactly the same text.'),
  },
  'history-edited': {
    name: () => t('History edited'),
    title(e) {
      if (e.variant === 'reply') return t('Reply sent back changed');
      if (e.variant === 'moved') return t('Repeated text moves on every turn');
      if (e.variant === 'retold') return t('Tool results sent again as plain text');
      if (e.variant === 'reordered') return t('History in another order');
      if (e.variant === 'inserted') return t('Item inserted into history');
      return e.variant === 'thinking' || e.variant === 'server-dropped'
        ? t('Thinking dropped from history')
        : undefined;
    },
    summary(e) {
      if (e.variant === 'usage-only') return t('The provider reports that an earlier message changed.');
      if (e.variant === 'server-dropped') return t('The provider reports that it removed reasoning from the input.');
      if (e.variant === 'thinking') return t('Earlier thinking is no longer part of the prompt.');
      if (e.variant === 'inserted')
        return t('{0} was inserted before messages that had already been sent.', quote(e.after));
      if (e.variant === 'removed') return t('{0} was removed from the history.', quote(e.before));
      if (e.variant === 'moved')
        return t(
          'About {0} tokens left an earlier message and were sent again in the newest one.',
          exact(e.count ?? 0),
        );
      if (e.variant === 'retold')
        return t('About {0} tokens of tool results were rewritten as plain text, and sent again.', exact(e.count ?? 0));
      if (e.variant === 'reordered') return `${t('The history came in another order.')} ${change(e)}`;
      if (e.variant === 'reply') return `${t('A reply was changed before it was sent back.')} ${change(e)}`;
      return `${t('An earlier message was rewritten.')} ${change(e)}`;
    },
    advice(e) {
      if (e.variant === 'moved')
        return t('Send this text once, in the system prompt or the first message, and leave it there.');
      if (e.variant === 'retold') return t('Keep tool calls and their results in the history as they were first sent.');
      if (e.variant === 'inserted' || e.variant === 'reordered')
        return t('Add new items only at the end of the history.');
      if (e.variant === 'server-dropped')
        return t('Keep the model, the account and safety_identifier the same for the whole conversation.');
      return e.variant === 'thinking'
        ? t('Send thinking blocks back unchanged. Older models drop them at each user turn, whatever you send.')
        : t('Only add to the end of the history. Keep each message as it was first sent or received.');
    },
  },
  'history-truncated': {
    name: () => t('History truncated'),
    summary: (e) =>
      e.variant === 'rolling'
        ? t(
            'Each request moves a few more old messages into a summary. The summary changes, so no message after it can be read from the cache.',
          )
        : t(
            'The oldest messages were dropped, starting with {0}. All later messages moved, so they could not be read from the cache.',
            quote(e.before),
          ),
    advice: () =>
      t(
        'Do not drop messages on every turn. Let the history grow, and remove a large part of it at once when it is too long.',
      ),
  },
  compaction: {
    name: () => t('Compaction'),
    summary: () => t('The history was summarised, and the new prompt had to be cached again.'),
    advice: () => t('You do not need to change anything, as long as this is rare.'),
  },
  'model-changed': {
    name: () => t('Model changed'),
    summary: (e) =>
      e.before === e.after
        ? t('The provider reports that the model or its speed changed.')
        : t('The model went from {0} to {1}, and each has its own cache.', quote(e.before), quote(e.after)),
    advice: () => t('Use one model for the whole conversation. Give work for another model to a subagent.'),
  },
  'params-changed': {
    name: () => t('Setting changed'),
    title: (e) => (e.name === 'images' ? t('Images added or removed') : undefined),
    summary(e) {
      if (e.name === 'images')
        return t('The prompt got its first image or lost its last one. That resets the cached messages.');
      if (e.variant === 'usage-only') return t('{0} changed, and it is part of the cache key.', quote(e.name));
      if (e.assumed?.includes('key'))
        return t('{0} went from {1} to {2}.', e.name ?? '', value(e.before), value(e.after));
      return t(
        '{0} went from {1} to {2}, and it is part of the cache key.',
        e.name ?? '',
        value(e.before),
        value(e.after),
      );
    },
    advice: (e) =>
      e.name === 'images'
        ? t('Keep images in the history once they have been sent.')
        : t('Choose the setting when the conversation starts, and keep it.'),
  },
  'headers-changed': {
    name: () => t('Beta headers changed'),
    summary({ before, after }) {
      const added = after && t('anthropic-beta gained {0}.', quote(after));
      return [added, before && t('anthropic-beta lost {0}.', quote(before))].filter(Boolean).join(' ');
    },
    advice: () => t('Once a beta header has been sent, keep sending it for the rest of the conversation.'),
  },
  'cache-key': {
    name: () => t('Cache key not stable'),
    title: (e) => (e.variant === 'missing' ? t('No cache key') : undefined),
    summary(e) {
      if (e.variant === 'missing')
        return t(
          'The prefix was unchanged, but it was not read. Without a prompt_cache_key, requests may go to different machines.',
        );
      return (
        unseen(e, t('The provider reports that prompt_cache_key changed.')) ??
        t('{0} went from {1} to {2}.', e.name ?? '', value(e.before), value(e.after))
      );
    },
    advice: (e) => t('Send the same {0} with all requests that share a prefix.', e.name ?? 'prompt_cache_key'),
  },
  'ttl-expired': {
    name: () => t('Cache expired'),
    title: (e) => (e.variant === 'best-effort' || e.assumed ? t('Cache probably expired') : undefined),
    summary({ gapMs = 0, lifetimeMs = 0, variant, assumed }) {
      const times = [duration(gapMs), duration(lifetimeMs)];
      return variant === 'best-effort' || assumed
        ? t('The cache was not used for {0}. It may have expired, as an entry can be dropped after {1}.', ...times)
        : t('The cache was not used for {0}, and an entry lasts {1}.', ...times);
    },
    advice: (e) =>
      e.server === 'ollama'
        ? t(
            'Ollama drops its cache when it unloads the model. Set keep_alive in the request, or OLLAMA_KEEP_ALIVE on the server, to more than the pause.',
          )
        : t('Make the pauses shorter if you can.'),
  },
  'concurrent-cold': {
    name: () => t('Parallel start on a cold cache'),
    summary: (e) =>
      e.doubtful
        ? t(
            'The request started {0} after the request that wrote the cache, perhaps before that one had answered.',
            duration(e.gapMs ?? 0),
          )
        : t(
            'The request started {0} after the request that wrote the cache, before that one had answered.',
            duration(e.gapMs ?? 0),
          ),
    advice: () => t('Send one request first. Start the others when its response has begun.'),
  },
  'below-minimum': {
    name: () => t('Too short to cache'),
    summary: (e) =>
      t(
        'The prefix has about {0} tokens, and this model needs at least {1} to cache it.',
        exact(e.count ?? 0),
        exact(e.limit ?? 0),
      ),
    advice: () =>
      t('If more of the prompt repeats, put the breakpoint after that text. A shorter prompt cannot be cached.'),
  },
  'no-breakpoint': {
    name: () => t('No cache breakpoint'),
    summary: () => t('This provider caches only up to a breakpoint, and the request has none.'),
    advice: () =>
      t(
        'Put a breakpoint on the last static block and another on the newest message. Check that no library or gateway removes them.',
      ),
  },
  'breakpoint-misplaced': {
    name: () => t('Breakpoint misplaced'),
    title: (e) => (e.variant === 'stalled' ? t('Breakpoint does not advance') : undefined),
    summary: (e) =>
      e.variant === 'stalled'
        ? t(
            'The last breakpoint does not move forward, so about {0} repeated tokens after it are never cached.',
            exact(e.count ?? 0),
          )
        : `${t('No breakpoint ends the static part, so it is cached only together with text that changes.')} ${change(e)}`,
    advice: (e) =>
      e.variant === 'stalled'
        ? t(
            'Move the last breakpoint to the end of the text that repeats. In a conversation, put it on the newest message.',
          )
        : t('Give the static text a block of its own, and put a breakpoint on it.'),
  },
  'lookback-exceeded': {
    name: () => t('Breakpoint too far ahead'),
    summary: (e) =>
      t(
        'The last cache entry is {0} blocks behind the breakpoint, and the provider looks at only {1}.',
        e.count ?? 0,
        e.limit ?? 0,
      ),
    advice: () => t('When a turn adds many blocks, keep a second breakpoint where the previous request ended.'),
  },
  'never-cached': {
    name: () => t('Text that is never cached'),
    summary({ variant, count = 0, name = '' }) {
      if (variant === 'endpoint')
        return t('About {0} tokens repeat, but this endpoint never uses the cache.', exact(count));
      if (variant === 'turned-off')
        return t('About {0} tokens repeat, but the request turns the cache off.', exact(count));
      return t('About {0} tokens are sent again in {1}, and this model never caches that field.', exact(count), name);
    },
    advice({ variant }) {
      if (variant === 'endpoint') return t('Call the model through Anthropic’s Messages API, and send breakpoints.');
      if (variant === 'turned-off') return t('Remove cache_prompt: false or keep_alive: 0 from the request.');
      return t('Move the text to a developer message at the start of the input.');
    },
  },
  'cache-ignored': {
    name: () => t('Cache ignored'),
    title: (e) => (e.variant === 'unreported' ? t('Cache use not reported') : undefined),
    summary(e) {
      if (e.variant === 'unreported')
        return t('The responses have no cache counts, so the log cannot show whether the cache works.');
      return t('The requests have breakpoints, but the responses report no cache write and no cache read.');
    },
    advice: checkCounts,
  },
  'upstream-changed': {
    name: () => t('Upstream changed'),
    summary(e) {
      const values = [e.name ?? '', quote(e.before), quote(e.after)];
      return e.assumed?.includes('key')
        ? t('The {0} went from {1} to {2}, and each may have its own cache.', ...values)
        : t('The {0} went from {1} to {2}, and each has its own cache.', ...values);
    },
    advice: () => t('Send all requests of a conversation to the same provider, region, account and server.'),
  },
  'server-side': {
    name: () => t('Provider missed'),
    title(e) {
      if (e.variant === 'template') return t('Chat template may rewrite earlier turns');
      return neverHitsTitle(e) ?? (e.server && t('Server missed'));
    },
    summary(e) {
      if (e.variant === 'batch')
        return t('A batch runs in no fixed order, so the provider does not promise cache hits.');
      if (e.variant === 'template')
        return t(
          'The request only added messages, but the server computed the earlier tool calls again when a new user message came.',
        );
      return neverHits(e) ?? t('The prefix was unchanged and recent, but it was not read from the cache.');
    },
    advice(e) {
      if (e.variant === 'never-hits' || doubtsCounts(e)) return checkCounts(e);
      if (e.variant === 'template')
        return t('Use a chat template that writes earlier turns in the same way in every request.');
      if (e.variant === 'evicted')
        return t(
          'The server probably needed the room for other requests. Give it more slots or more memory for its KV cache.',
        );
      return t('The requests show nothing to fix. A cache sometimes misses.');
    },
  },
  unknown: {
    name: () => t('Unknown cause'),
    title: neverHitsTitle,
    summary: (e) =>
      neverHits(e) ??
      (e.variant === 'best-effort'
        ? t(
            'The log does not show why less was read. This provider does not promise cache hits, so your code may not be the cause.',
          )
        : t('Less was read than the previous request left in the cache, and the log does not show why.')),
    advice: (e) =>
      doubtsCounts(e)
        ? checkCounts(e)
        : t('Log whole requests with their times, for example with “cacheblame record”.'),
  },
};
