// A server-rendered app of several pages, with no script of its own. Run `lapgate serve --config lapgate.yaml` and
// `node server.js`, and open http://127.0.0.1:3000. PORT and LAPGATE_URL change the two addresses.
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { book, bookingOf, bookings, mail, ROOMS } from './bookings.js'
import { bookingPage, GATEWAY, layout, listPage } from './views.js'

const PORT = Number(process.env.PORT ?? 3000)
const STYLE = readFileSync(new URL('style.css', import.meta.url), 'utf8')
const POLICY = [
  "default-src 'self'",
  `script-src ${GATEWAY}`,
  `connect-src ${GATEWAY} ${GATEWAY.replace('http', 'ws')}`,
  "require-trusted-types-for 'script'",
].join('; ')

/** @typedef {{ status: number, headers: Record<string, string>, body?: string }} Reply */

/** @type {(status: number, body: string) => Reply} */
const page = (status, body) => ({
  status,
  headers: { 'content-type': 'text/html; charset=utf-8', 'content-security-policy': POLICY },
  body,
})

/** @type {(location: string) => Reply} */
const redirect = (location) => ({ status: 303, headers: { location } })

/**
 * @param {string} route the method and the path
 * @param {(name: string) => string} field reads the query or the form
 * @returns {Promise<Reply>}
 */
async function answer(route, field) {
  const all = [...bookings.values()]
  const booking = bookings.get(Number(field('id')))

  if (route === 'GET /style.css') return { status: 200, headers: { 'content-type': 'text/css' }, body: STYLE }
  if (route === 'GET /') {
    return page(200, listPage(all.filter(({ title }) => title.toLowerCase().includes(field('q').toLowerCase()))))
  }
  if (route === 'POST /book') {
    const fields = { title: field('title'), room: field('room'), day: field('day') }
    const problem = problemWith(fields)
    return problem ? page(422, listPage(all, { ...fields, problem })) : redirect(`/booking?id=${book(fields).id}`)
  }
  if (booking && route === 'GET /booking') return page(200, bookingPage(booking))
  if (booking && route === 'POST /invite') {
    const email = field('email')
    if (!(await mail(email))) return page(502, bookingPage(booking, `The mail server does not know ${email}.`))
    booking.guests.push(email)
    return redirect(`/booking?id=${booking.id}`)
  }
  if (booking && route === 'POST /cancel') {
    bookings.delete(booking.id)
    return redirect('/')
  }
  return page(404, layout('Not found', '<p role="alert">There is no such page or booking.</p>'))
}

/** @param {{ title: string, room: string, day: string }} fields */
function problemWith({ title, room, day }) {
  if (!title || !ROOMS.includes(room) || !/^\d{4}-\d\d-\d\d$/.test(day)) return 'Give a title, a room and a day.'
  const other = bookingOf(room, day)
  return other && `The ${room} is taken on ${day}, by “${other.title}”.`
}

createServer(async (request, response) => {
  try {
    if (request.method === 'POST' && request.headers['sec-fetch-site'] === 'cross-site') return response.writeHead(403).end()
    const { pathname, searchParams } = new URL(request.url ?? '/', 'http://localhost')
    const form = new URLSearchParams(await text(request))
    const field = (/** @type {string} */ name) => (searchParams.get(name) ?? form.get(name) ?? '').trim()
    const { status, headers, body } = await answer(`${request.method} ${pathname}`, field)
    response.writeHead(status, headers).end(body)
  } catch (error) {
    console.error(error)
    response.writeHead(500).end()
  }
}).listen(PORT, '127.0.0.1', () => console.log(`Open http://127.0.0.1:${PORT}`))
