// The app's data, kept in memory.
import { setTimeout as delay } from 'node:timers/promises'

/** @typedef {{ id: number, title: string, room: string, day: string, guests: string[] }} Booking */

export const ROOMS = ['Attic', 'Garden room', 'Library']

/** @type {Map<number, Booking>} */
export const bookings = new Map([[1, { id: 1, title: 'Choir', room: 'Library', day: '2030-05-06', guests: [] }]])
let lastId = 1

/** @type {(room: string, day: string) => Booking | undefined} */
export const bookingOf = (room, day) => [...bookings.values()].find((each) => each.room === room && each.day === day)

/** @param {{ title: string, room: string, day: string }} fields */
export function book(fields) {
  const booking = { ...fields, id: ++lastId, guests: [] }
  bookings.set(booking.id, booking)
  return booking
}

/**
 * Stands in for a slow mail server, which knows no domain that ends in `.invalid`. It sends nothing.
 * @param {string} address
 * @returns {Promise<boolean>} whether the address was accepted
 */
export async function mail(address) {
  await delay(2000)
  return !address.endsWith('.invalid')
}
