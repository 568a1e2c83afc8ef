/** Adopted as a constructed sheet, which a CSP without `unsafe-inline` allows. Colours follow the page's `color-scheme`. */
export const STYLES = `
:host {
  --_accent: var(--lapgate-accent, light-dark(#4f46e5, #a5b4fc));
  --_on-accent: var(--lapgate-on-accent, light-dark(#fff, #14152b));
  --_surface: var(--lapgate-surface, light-dark(#fff, #1c1f2a));
  --_text: var(--lapgate-text, light-dark(#1b1e28, #e9ebf2));
  --_muted: var(--lapgate-muted, light-dark(#5a6072, #a3a9bb));
  --_border: var(--lapgate-border, light-dark(#dcdfe8, #363b4d));
  --_good: var(--lapgate-good, light-dark(#12733f, #6ddba0));
  --_caution: var(--lapgate-caution, light-dark(#915200, #f5c069));
  --_bad: var(--lapgate-bad, light-dark(#b92626, #ff9b9b));
  --_radius: var(--lapgate-radius, 10px);
  --_tint: color-mix(in srgb, var(--_text) 5%, var(--_surface));
  display: block;
  color: var(--_text);
  font-size: var(--lapgate-font-size, 0.875rem);
  line-height: 1.45;
}
:host(lapgate-connect) { margin-block-end: 0.6em; }
:host([hidden]), [hidden], small[part]:empty { display: none !important; }
:host([floating]) {
  position: fixed;
  inset: auto 0 0 auto;
  z-index: 2147483647;
  width: min(26rem, 100vw);
  max-height: 100dvh;
  overflow-y: auto;
}
:host(lapgate-panel), :host([floating=auto]) { display: contents; }
[part=dock] {
  all: initial;
  position: fixed;
  inset: auto 0 0 auto;
  display: flex;
  flex-direction: column-reverse;
  width: min(28em, 100%);
  max-height: 100%;
  color: var(--_text);
  color-scheme: inherit;
  font: var(--lapgate-font-size, 14px)/1.45 system-ui, sans-serif;
  pointer-events: none;
}
:host([floating]) [part=cards]:not(:empty), [part=dock] [part=cards]:not(:empty), [part=drawer], [part~=launcher] {
  margin: 0 1em 1em;
  border-radius: var(--_radius);
  background: var(--_tint);
  box-shadow: 0 4px 14px #0004;
  pointer-events: auto;
}
[part=drawer] { --_feed-height: 14em; display: grid; gap: 0.6em; overflow-y: auto; }
[part~=launcher] { flex: none; align-self: end; }
* { box-sizing: border-box; min-width: 0; overflow-wrap: anywhere; }
p, dl, dd, ol, ul { margin: 0; padding: 0; }
small { font-size: 0.9em; color: var(--_muted); }
code, dd, textarea { font: 0.88em/1.5 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
:focus-visible { outline: 2px solid var(--_accent); outline-offset: 2px; }
.row { display: flex; align-items: center; gap: 0.6em; }
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }

button {
  min-height: 2.5em;
  padding: 0.4em 1em;
  border: 1px solid var(--_border);
  border-radius: calc(var(--_radius) * 0.7);
  background: var(--_surface);
  color: inherit;
  font: inherit;
  font-weight: 600;
  cursor: pointer;
}
button[part~=primary] { border-color: transparent; background: var(--_accent); color: var(--_on-accent); }
button[aria-disabled] { opacity: 0.6; cursor: default; }
button:hover { filter: brightness(0.95); }

[part=panel], [part=card], [part=feed] {
  padding: 1em;
  border: 1px solid var(--_border);
  border-radius: var(--_radius);
  background: var(--_surface);
}

[part=panel] { display: flex; flex-wrap: wrap; align-items: center; gap: 0.7em; }
[part=panel] > button[part~=primary], [part=alternative]:not([hidden]) + button { flex: 1 0 auto; }
[part=status] { flex: 100 1 9em; font-weight: 600; }
[data-status]::before {
  content: '';
  display: inline-block;
  margin-inline-end: 0.55em;
  border: 0.32em solid var(--_dot, var(--_muted));
  border-radius: 50%;
}
[data-status=active] { --_dot: var(--_good); }
[data-status=connecting], [data-status=waiting], [data-status=reconnecting] { --_dot: var(--_caution); }
[data-status=error], [data-status=ended] { --_dot: var(--_bad); }
[part=problem], [part=assistant], li p small { display: block; font-weight: 400; }
details { flex-basis: 100%; }
[part=panel] > :is(div, label, small, ul, [part~=offer], [role=alert]) { width: 100%; }
a { color: var(--_accent); font-weight: 600; }
input { flex: none; accent-color: var(--_accent); }
[part=connector] code { display: block; padding: 0.6em; background: var(--_tint); user-select: all; }
li[part=grant] { grid-template-columns: 1fr auto; align-items: center; border-top: 1px solid var(--_border); }
details > :not(summary), [part=connector] > * + * { margin-top: 0.5em; }
details > label, details > small { display: block; }
summary { color: var(--_muted); cursor: pointer; }
textarea {
  display: block;
  width: 100%;
  padding: 0.6em 0.6em 0;
  border: 1px solid var(--_border);
  border-radius: calc(var(--_radius) * 0.7);
  background: var(--_tint);
  color: inherit;
  resize: vertical;
}

[part=cards], [part=card] { display: grid; gap: 0.6em; }
[part=cards] { max-height: 50dvh; overflow-y: auto; }
[part=card] { position: relative; border-color: var(--_caution); outline-offset: -2px; }
[part=card]::after { content: attr(data-place); position: absolute; inset-inline-end: 1em; top: 1em; font-weight: 600; }
[part=card] + * [part=shortcut] { display: none; }
@media (hover: none) { [part=shortcut] { display: none; } }
[part=intent] { margin-top: -0.5em; font-size: 1.15em; }
[part=payload] {
  display: grid;
  grid-template-columns: fit-content(40%) 1fr;
  align-items: baseline;
  gap: 0.2em 0.8em;
  padding: 0.5em 0.7em;
  border-radius: calc(var(--_radius) * 0.7);
  background: var(--_tint);
}
dt { color: var(--_muted); }
dd { white-space: pre-wrap; }
[part=warning] { color: var(--_caution); font-weight: 600; }
[part=stale], [part=failure] { color: var(--_bad); }
[part=card] button { flex: 1; }

[part=feed] { max-height: var(--lapgate-feed-height, var(--_feed-height, 22rem)); padding-block: 0.4em; overflow-y: auto; }
[part=empty] { padding-block: 0.6em; color: var(--_muted); }
li { display: grid; grid-template-columns: 6.2em 1fr auto; align-items: baseline; gap: 0 0.5em; padding-block: 0.5em; }
li + li { border-top: 1px solid var(--_border); }
time ~ * { grid-column: 2 / -1; }
ol button { justify-self: start; margin-top: 0.4em; }
li code { color: var(--_muted); }
time { color: var(--_muted); font-size: 0.85em; }
[part=kind] { color: var(--_kind, var(--_muted)); font-size: 0.9em; font-weight: 600; }
[part~=read] { color: var(--_muted); }
[part~=dispatched], [part~=confirmed] { --_kind: var(--_good); }
[part~=proposed], [part~=running] { --_kind: var(--_caution); }
[part~=rejected], [part~=blocked], [part~=error] { --_kind: var(--_bad); }
[part~=narrate] { --_kind: var(--_accent); }
[part~=narrate] bdi { font-style: italic; }
`
