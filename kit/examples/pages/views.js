// The pages. All that lapgate needs is the script tag in `layout`, and the `tool...` attributes on the forms.
/** @import { Booking } from './bookings.js' */
import { ROOMS } from './bookings.js'

export const GATEWAY = process.env.LAPGATE_URL ?? 'http://127.0.0.1:8787'

/** @param {string} text */
const escape = (text) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)

/** @param {string} [problem] */
const alert = (problem) => (problem ? `<p role="alert">${escape(problem)}</p>` : '')

/** @type {(title: string, content: string) => string} */
export const layout = (title, content) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escape(title)}</title>
<link rel="stylesheet" href="/style.css">
<script type="module" src="${GATEWAY}/agent/auto.js" data-name="Rooms" data-safe="find_bookings open_booking book_room"></script>
<header>
  <a href="/">Rooms</a>
  <form action="/" toolname="find_bookings" tooldescription="Go to the list of bookings" toolautosubmit>
    <label>Title contains <input type="search" name="q"></label>
    <button>Find</button>
  </form>
  <form action="/booking" toolname="open_booking" tooldescription="Open a booking, to invite to it or cancel it" toolautosubmit>
    <label>Number <input type="number" name="id" min="1" required></label>
    <button>Open</button>
  </form>
</header>
<main>
  <h1>${escape(title)}</h1>
  ${content}
</main>
</html>`

/** @param {Booking} booking */
const row = ({ id, title, room, day }) => `<li><a href="/booking?id=${id}">No. ${id}: ${escape(`${title}, ${room}, ${day}`)}</a></li>`

/**
 * @param {Booking[]} bookings
 * @param {{ title: string, room: string, day: string, problem: string }} [refused] a booking that could not be made
 */
export const listPage = (bookings, refused) => layout('Bookings', `
  ${bookings.length > 0 ? `<ul>${bookings.map(row).join('')}</ul>` : '<p>There are none.</p>'}
  <h2>Book a room</h2>
  <form method="post" action="/book" toolname="book_room" tooldescription="Book a room for a day" toolautosubmit>
    ${alert(refused?.problem)}
    <label>Title <input name="title" required value="${escape(refused?.title ?? '')}"></label>
    <label>Room <select name="room" required>
      ${ROOMS.map((room) => `<option${room === refused?.room ? ' selected' : ''}>${room}</option>`).join('')}
    </select></label>
    <label>Day <input type="date" name="day" required value="${escape(refused?.day ?? '')}"></label>
    <button>Book</button>
  </form>`)

/**
 * @param {Booking} booking
 * @param {string} [problem] why an invitation was not sent
 */
export const bookingPage = ({ id, title, room, day, guests }, problem) => layout(title, `
  <p>No. ${id}: ${room}, ${day}. Invited: ${escape(guests.join(', ') || 'nobody')}.</p>
  <form method="post" action="/invite?id=${id}" toolname="invite" tooldescription="Email an invitation to “${escape(title)}”" toolautosubmit>
    ${alert(problem)}
    <label>Email <input type="email" name="email" required></label>
    <label>Note <input name="note" value="Do come!"></label>
    <button>Invite</button>
  </form>
  <form method="post" action="/cancel?id=${id}" toolname="cancel_booking" tooldescription="Cancel “${escape(title)}” on ${day}" toolautosubmit>
    <button>Cancel this booking</button>
  </form>`)
