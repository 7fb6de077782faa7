import { t } from '@vscode/l10n';
import { useState } from 'preact/hooks';
import { visibleLine } from '../common/visible';
import type { MapBlock, PromptMap } from '../engine/api';
import { exact, tokens } from '../wording/numbers';
import { Key } from './controls';

/** Blocks thinner than this share of the prompt are drawn together with their neighbours. */
const MIN_SHARE = 0.008;

interface Stretch {
  /** The largest block of the stretch, to which a click leads. */
  block: MapBlock;
  index: number;
  count: number;
  start: number;
  tokens: number;
}

function stretchesOf({ blocks, total }: PromptMap): Stretch[] {
  const stretches: Stretch[] = [];
  const isThin = (size: number) => size < MIN_SHARE * total;
  blocks.forEach((block, index) => {
    const stretch = stretches.at(-1);
    if (stretch && stretch.block.tier === block.tier && isThin(stretch.tokens) && isThin(block.tokens)) {
      stretch.count++;
      stretch.tokens += block.tokens;
      if (block.tokens > stretch.block.tokens) Object.assign(stretch, { block, index });
    } else stretches.push({ block, index, count: 1, start: block.start, tokens: block.tokens });
  });
  return stretches;
}

function nameOf({ block, count, tokens: size }: Stretch): string {
  const kind = { tools: t('tool'), system: t('system'), messages: visibleLine(block.role) }[block.tier];
  const others = count > 1 && t('and {0} more', exact(count - 1));
  return [`${kind}: ${visibleLine(block.label)}`, others, t('~{0} tokens', tokens(size))].filter(Boolean).join(' · ');
}

/** The prompt from its first token to its last. It keeps its height while the map is on its way. */
export function PromptMapView({
  map,
  onOpen,
}: {
  map: PromptMap | undefined;
  onOpen(this: void, block: number): void;
}) {
  const [focused, setFocused] = useState(0);
  if (!map || map.total === 0) return <div class="map" />;
  const { total, read, divergence, staticEnd } = map;
  const at = (position = 0) => `${(100 * Math.min(position, total)) / total}%`;
  const stretches = stretchesOf(map);
  const breakpoints = map.blocks.filter((block) => block.breakpoint);
  const onKeyDown = (event: KeyboardEvent) => {
    const button = event.target as HTMLElement;
    const next = { ArrowLeft: button.previousElementSibling, ArrowRight: button.nextElementSibling }[event.key];
    if (next instanceof HTMLElement) next.focus();
  };
  const has = (tier: MapBlock['tier']) => map.blocks.some((block) => block.tier === tier);
  const key = {
    tools: has('tools') && t('tools'),
    system: has('system') && t('system'),
    messages: has('messages') && t('messages'),
    read: read !== null && t('read {0} of {1}', tokens(read), tokens(total)),
    breakpoint: breakpoints.length > 0 && t('breakpoint'),
    static: !!staticEnd && t('always the same up to ~{0}', tokens(staticEnd)),
    break: divergence !== undefined && t('changed at ~{0}', tokens(divergence)),
  };
  return (
    <div class="map">
      <div class="strip">
        <div role="toolbar" aria-label={t('Prompt map: a block leads to its source')} onKeyDown={onKeyDown}>
          {stretches.map((stretch, index) => (
            <button
              type="button"
              key={stretch.index}
              class={stretch.block.tier}
              style={{ left: at(stretch.start), width: at(stretch.tokens) }}
              title={nameOf(stretch)}
              aria-label={nameOf(stretch)}
              tabIndex={index === Math.min(focused, stretches.length - 1) ? 0 : -1}
              onFocus={() => setFocused(index)}
              onClick={() => onOpen(stretch.index)}
            >
              <span>{visibleLine(stretch.block.label)}</span>
            </button>
          ))}
        </div>
        <i class="cached" title={key.read || undefined} style={{ width: at(read ?? 0) }} />
        {breakpoints.map((block) => (
          <i
            key={block.path}
            class="swatch breakpoint"
            title={t('breakpoint')}
            style={{ left: at(block.start + block.tokens) }}
          />
        ))}
        {key.static && <i class="swatch static" title={key.static} style={{ left: at(staticEnd) }} />}
        {key.break && <i class="swatch break" title={key.break} style={{ left: at(divergence) }} />}
      </div>
      <Key
        entries={key}
        brief={{ read: t('read'), static: t('same'), break: t('changed') }}
        label={t('Marks on the prompt map')}
      />
    </div>
  );
}
