// The identity that these tests' realms use.
import { createHmac } from 'node:crypto'

export const COOKIE_KEY = 'a-cookie-key-for-tests-only-0123456789'

/** The Cookie header of a signed-in user, for `signedCookie: {name: uid}`. @param {string} uid */
export const cookieOf = (uid, key = COOKIE_KEY) => `uid=${uid}.${createHmac('sha256', key).update(uid).digest('base64url')}`
