const colours = [
  'read',
  'written',
  'uncached',
  'output',
  'fault',
  'text',
  'muted',
  'grid',
  'focus',
  'surface',
] as const;

export type Palette = Record<(typeof colours)[number] | 'font', string>;

/** The theme's colours, as base.css names them. */
export function readPalette(): Palette {
  const style = getComputedStyle(document.body);
  const entries = colours.map((name) => [name, style.getPropertyValue(`--${name}`)]);
  return { ...Object.fromEntries(entries), font: `10px ${style.fontFamily}` } as Palette;
}

/** Calls back when the theme or the pixel ratio changes. Returns the way to stop. */
export function watchDisplay(onChange: () => void): () => void {
  const stop = new AbortController();
  const watchRatio = () =>
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener(
      'change',
      () => {
        watchRatio();
        onChange();
      },
      { once: true, signal: stop.signal },
    );
  watchRatio();
  const observer = new MutationObserver(onChange);
  observer.observe(document.documentElement, { attributeFilter: ['style'] });
  return () => {
    stop.abort();
    observer.disconnect();
  };
}
