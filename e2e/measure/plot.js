// Small SVG charts that need no script, font or network to show.
import { format } from './stats.js'

/** @typedef {{ title: string, height: number, body: string }} Panel */

const WIDTH = 480
// Okabe and Ito's colours, which colour-blind readers can tell apart.
export const COLOURS = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9']

/** Makes text safe in HTML and SVG. @param {unknown} value */
export const escape = (value) => String(value).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)

/** @param {number} x @param {number} y @param {unknown} content */
const text = (x, y, content, attributes = '') =>
  `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" ${attributes}>${escape(content)}</text>`

/** Round numbers from 0 to at least `max`. @param {number} max */
function ticks(max) {
  const top = max || 1
  const magnitude = 10 ** Math.floor(Math.log10(top / 5))
  const step = magnitude * ([1, 2, 5].find((factor) => 5 * factor * magnitude >= top) ?? 10)
  return Array.from({ length: Math.ceil(top / step) + 1 }, (_, i) => i * step)
}

/**
 * Lines over time.
 * @param {string} title
 * @param {Record<string, [second: number, value: number][]>} series
 * @param {{ seconds: number, shaded?: [from: number, to: number] }} time
 * @returns {Panel}
 */
export function lines(title, series, { seconds, shaded }) {
  const [left, right, top, bottom] = [52, WIDTH - 24, 58, 210]
  const yTicks = ticks(Math.max(0, ...Object.values(series).flatMap((points) => points.map(([, value]) => value))))
  const x = (/** @type {number} */ second) => left + ((right - left) * Math.min(second, seconds)) / seconds
  const y = (/** @type {number} */ value) => bottom - ((bottom - top) * value) / yTicks[yTicks.length - 1]
  const parts = [
    shaded ? `<path d="M${x(shaded[0])} ${top}H${x(shaded[1])}V${bottom}H${x(shaded[0])}z" fill="#fdf0d5"/>` : '',
    ...yTicks.map((tick) => `<path d="M${left} ${y(tick)}H${right}" stroke="#ddd"/>`),
    ...yTicks.map((tick) => text(left - 6, y(tick) + 4, format(tick), 'text-anchor="end"')),
    ...ticks(seconds)
      .filter((tick) => tick <= seconds)
      .map((tick) => text(x(tick), bottom + 18, `${format(tick)} s`, 'text-anchor="middle"')),
    ...Object.entries(series).flatMap(([name, points], i) => {
      const path = points.map(([second, value]) => `${x(second).toFixed(1)},${y(value).toFixed(1)}`).join(' ')
      const line = `<polyline points="${path}" fill="none" stroke="${COLOURS[i]}" stroke-width="2"/>`
      return [line, text(left + 110 * i, 44, `━ ${name}`, `fill="${COLOURS[i]}"`)]
    }),
  ]
  return { title, height: bottom + 34, body: parts.join('\n') }
}

/**
 * Horizontal bars from zero.
 * @param {string} title
 * @param {{ label: string, value: number, colour: string }[]} rows
 * @returns {Panel}
 */
export function bars(title, rows) {
  const [left, right, top, pitch] = [170, WIDTH - 56, 36, 26]
  const max = Math.max(...rows.map(({ value }) => value))
  const parts = rows.flatMap(({ label, value, colour }, i) => {
    const [y, width] = [top + pitch * i, value > 0 ? ((right - left) * value) / max : 0]
    const bar = `<rect x="${left}" y="${y}" width="${width.toFixed(1)}" height="18" fill="${colour}"/>`
    return [text(left - 8, y + 13, label, 'text-anchor="end"'), bar, text(left + width + 6, y + 13, format(value))]
  })
  return { title, height: top + pitch * rows.length + 10, body: parts.join('\n') }
}

/** One SVG document with the panels in rows. @param {Panel[]} panels */
export function svg(panels, columns = 1) {
  const pitch = Math.max(...panels.map(({ height }) => height))
  const [width, height] = [WIDTH * columns, pitch * Math.ceil(panels.length / columns)]
  const groups = panels.map(({ title, body }, i) => {
    const place = `translate(${WIDTH * (i % columns)} ${pitch * Math.floor(i / columns)})`
    return `<g transform="${place}">\n${text(12, 22, title, 'font-size="14" font-weight="bold"')}\n${body}\n</g>`
  })
  return `<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 ${width} ${height}" width="${width}" font-family="sans-serif" font-size="12" fill="#222">
<title>${escape(panels.map(({ title }) => title).join('; '))}</title>
<rect width="${width}" height="${height}" fill="#fff"/>
${groups.join('\n')}
</svg>
`
}
