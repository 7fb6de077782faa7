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

const suspectGateway = () => t('Suspect the gateway: check its bill, or test it with “cacheblame probe”.');
const neverHitsTitle = ({ variant }: Evidence) => (variant === 'never-hits' ? t('The cache never hits') : undefined);
const neverHits = ({ variant }: Evidence) =>
  variant === 'never-hits'
    ? t('The prompt repeats, yet this endpoint has never read any of it from a cache.')
    : undefined;

export const causeWords: Record<Cause, CauseWords> = {
  'volatile-time': {
    name: () => t('Clock in the prompt'),
    title: (e) => (e.tier === 'system' ? t('Clock in the system prompt') : undefined),
    summary: change,
    advice: ({ after = '' }) =>
      `${moveValue()} ${/\d:\d|\d{10}/.test(after) ? t('Or compute it once per conversation, or give the date alone.') : t('Or compute it once per conversation.')}`,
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
      if (e.variant === 'reordered') return t('The same items came in another order. Sort them.');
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
        ? t('Send the same tools on every request. To add some later, defer them; to forbid one, say so in a message.')
        : t('Keep tool definitions fixed, and put what changes in a tool result or the newest message.'),
  },
  'key-order': {
    name: () => t('JSON keys reordered'),
    summary: (e) =>
      t('Equal JSON came with its keys in another order: {0} became {1}.', quote(e.before), quote(e.after)),
    advice: () => t('Serialise with sorted keys, or keep the JSON as it was first sent.'),
  },
  whitespace: {
    name: () => t('Whitespace changed'),
    summary: (e) => `${t('Only whitespace or Unicode form differs.')} ${change(e)}`,
    advice: () => t('Trim and normalise text once, before it is first sent, and replay it byte for byte.'),
  },
  'history-edited': {
    name: () => t('History edited'),
    title(e) {
      if (e.variant === 'reply') return t('Reply replayed differently');
      return e.variant === 'thinking' ? t('Thinking dropped from history') : undefined;
    },
    summary(e) {
      if (e.variant === 'usage-only') return t('The provider reports that an earlier message changed.');
      if (e.variant === 'thinking') return t('Earlier thinking is no longer part of the prompt.');
      if (e.variant === 'reply')
        return `${t('A reply was sent back differently from how it was received.')} ${change(e)}`;
      return `${t('An earlier message was rewritten.')} ${change(e)}`;
    },
    advice: (e) =>
      e.variant === 'thinking'
        ? t('Send thinking blocks back unchanged. Older models drop them at each user turn whatever you send.')
        : t('Only append to the history: keep each message as it was first sent or received.'),
  },
  'history-truncated': {
    name: () => t('History truncated'),
    summary: (e) => t('The oldest messages were dropped, starting with {0}, so all later ones moved.', quote(e.before)),
    advice: () => t('Let the history grow, then compact it rarely and in bulk, instead of sliding a window.'),
  },
  compaction: {
    name: () => t('Compaction'),
    summary: () => t('The history was replaced by a summary, which had to be cached anew.'),
    advice: () => t('Nothing to fix, as long as it is rare.'),
  },
  'model-changed': {
    name: () => t('Model changed'),
    summary: (e) =>
      e.before === e.after
        ? t('The provider reports that the model or its speed changed.')
        : t('The model went from {0} to {1}, and each has its own cache.', quote(e.before), quote(e.after)),
    advice: () => t('Keep one model for a conversation, and hand other work to a subagent.'),
  },
  'params-changed': {
    name: () => t('Setting changed'),
    title: (e) => (e.name === 'images' ? t('Images came or went') : undefined),
    summary(e) {
      if (e.name === 'images')
        return t('The prompt went from no images to some, or back, which resets the cached messages.');
      if (e.variant === 'usage-only') return t('{0} changed, and it is part of the cache key.', quote(e.name));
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
        return t('An intact prefix missed, and no prompt_cache_key steers it to one machine.');
      return (
        unseen(e, t('The provider reports that prompt_cache_key changed.')) ??
        t('{0} went from {1} to {2}.', e.name ?? '', value(e.before), value(e.after))
      );
    },
    advice: () => t('Send one stable prompt_cache_key for all requests that share a prefix.'),
  },
  'ttl-expired': {
    name: () => t('Cache expired'),
    summary({ gapMs = 0, lifetimeMs = 0, variant }) {
      const times = [duration(gapMs), duration(lifetimeMs)];
      return variant === 'best-effort'
        ? t('The cache sat idle for {0}, and it may go after {1}.', ...times)
        : t('The cache sat idle for {0}, and it lasts {1}.', ...times);
    },
    advice: () => t('Nothing to fix, unless you can shorten the pauses.'),
  },
  'concurrent-cold': {
    name: () => t('Parallel start on a cold cache'),
    summary: (e) =>
      t(
        'The request started {0} after the one that wrote the cache, before that had answered.',
        duration(e.gapMs ?? 0),
      ),
    advice: () => t('Warm the cache with one request, and fan out once its response has begun.'),
  },
  'below-minimum': {
    name: () => t('Too short to cache'),
    summary: (e) =>
      t('The prefix has about {0} tokens, and this model caches from {1}.', exact(e.count ?? 0), exact(e.limit ?? 0)),
    advice: () => t('Nothing to fix, unless more static text can move before the breakpoint.'),
  },
  'no-breakpoint': {
    name: () => t('No cache breakpoint'),
    summary: () => t('This provider caches only up to a marker, and the request has none.'),
    advice: () =>
      t(
        'Put a cache marker on the last static block and another on the newest message. Check that no wrapper drops them.',
      ),
  },
  'breakpoint-misplaced': {
    name: () => t('Breakpoint misplaced'),
    title: (e) => (e.variant === 'stalled' ? t('Breakpoint does not advance') : undefined),
    summary: (e) =>
      e.variant === 'stalled'
        ? t(
            'The last breakpoint stays behind, so about {0} tokens that repeat after it are never cached.',
            exact(e.count ?? 0),
          )
        : `${t('No breakpoint ends the static part, so it is cached only together with text that changes.')} ${change(e)}`,
    advice: (e) =>
      e.variant === 'stalled'
        ? t('Move the last breakpoint to the end of what repeats: in a conversation, the newest message.')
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
    summary: (e) =>
      t(
        'About {0} tokens are sent again in {1}, and this model never caches that field.',
        exact(e.count ?? 0),
        e.name ?? '',
      ),
    advice: () => t('Move the text to a developer message at the start of the input.'),
  },
  'cache-ignored': {
    name: () => t('Cache ignored'),
    title: (e) => (e.variant === 'unreported' ? t('Cache use not reported') : undefined),
    summary(e) {
      if (e.variant === 'unreported')
        return t('The responses have no cache counts, so the endpoint may only be hiding them.');
      return t('Markers are sent, yet nothing is written or read.');
    },
    advice: suspectGateway,
  },
  'upstream-changed': {
    name: () => t('Upstream changed'),
    summary: (e) =>
      t('The request was served by {0} instead of {1}, and each has its own cache.', quote(e.after), quote(e.before)),
    advice: () => t('Pin each conversation to one provider and region.'),
  },
  'server-side': {
    name: () => t('Provider missed'),
    title: neverHitsTitle,
    summary: (e) =>
      neverHits(e) ??
      (e.variant === 'batch'
        ? t('A batch runs in no fixed order, so its cache hits are best effort.')
        : t('The prefix was intact and recent, and the provider missed it all the same.')),
    advice: (e) => (e.variant === 'never-hits' ? suspectGateway() : t('Nothing to fix: caches miss now and then.')),
  },
  unknown: {
    name: () => t('Unknown cause'),
    title: neverHitsTitle,
    summary: (e) =>
      neverHits(e) ??
      (e.variant === 'best-effort'
        ? t(
            'The log does not show why less was read. This provider caches on a best-effort basis, so the miss may be its own.',
          )
        : t('Less was read than the previous request left in the cache, and the log does not show why.')),
    advice: () => t('Log whole requests with their times, for example with “cacheblame record”.'),
  },
};
