// Which keys of a state, and which fields of a page, say by their name that they hold a secret.

/** Last words that leave it the same thing: `passwordInput` is a password, and `passwordError` is not. */
const SAME_THING = /( (input|field|box|value|val|text|string|str|raw|plain|draft|copy|confirm|confirmation|repeat|again|new|old|current|hash|header|pem|hex|base))+$/

/** How the name ends, in lower case and with a space between its words. */
const SECRET = new RegExp(
  '(pass ?(word|wd|phrase|code)s?(confirm(ation)?|repeat|again|hash)?' +
    '|(api|access|secret|private|signing|encryption|master|license|session) ?keys?' +
    '|(access|refresh|auth|api|bearer|session|csrf) ?tokens?' +
    '|\\b(pwd|secrets?|credentials?|authorization|bearer|jwt|cookies?|csrf|xsrf|t?otp|cv[cv]|csc|ssn|mnemonic|token' +
    '|pin( ?code| number)?|(seed|recovery) phrase|credit ?card|social security number' +
    '|(card|cc) ?(number|num|no)|(security|verification|recovery|backup|access|auth|otp|mfa|fa|one time) codes?)' +
    '|(^|\\b(user|admin|db|smtp|new|old|confirm) )(pass|pw))$',
)

/** A token or a pin of another kind. */
const LOOKALIKE = /\b((page|next|continuation|sync|cancel|design|color|max|min|per) token|(map|location) pin)$/

/** A random id falls into scraps, and its last may happen to be `pin` or `otp`. */
const RANDOM_ID = /(\b\w\w? .*){3}\b(?!key)\w{3}$/

/** @param {string} name */
export const wordsOf = (name) =>
  name
    .slice(-100)
    .replace(/([a-z])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, '$1$3 $2$4')
    .toLowerCase()
    .replace(/[^a-z]+/g, ' ')
    .trim()

/**
 * Whether a key or a field's name, such as `newPassword`, `password-input` or `X-API-Key`, says that it holds a secret.
 * @param {string} name
 */
export function namesSecret(name) {
  const words = wordsOf(name).replace(SAME_THING, '')
  return SECRET.test(words) && !LOOKALIKE.test(words) && !RANDOM_ID.test(words)
}
