import assert from 'node:assert/strict'
import { test } from 'node:test'
import { namesSecret } from '../../client/secret-names.js'

const names = (text) => text.trim().split(/\s+/)

test('a name that says secret is known in any spelling', () => {
  const secret = names(`password newPassword password_confirmation passwordconfirm password2 user[password] PASSPHRASE userpassword
    passwordInput password-input password_field passwordHash pwd userPwd pass db_pass passcode token accessToken access_token
    accesstoken refreshTokens githubToken idToken csrfmiddleware_token apiKey APIKey x-api-key apikey OPENAI_API_KEY apiKeys
    privateKeyPem secretAccessKey clientSecret secrets credentials Authorization authorizationHeader Set-Cookie jwt
    cardNumber card-number cardnumber creditCard ccNum cvv cvc2 pin PIN pinCode userPin otp totp 2faCode oneTimeCode recoveryCodes ssn seedPhrase`)
  assert.deepEqual(secret.filter((name) => !namesSecret(name)), [])
})

test('a name that only looks like one is not', () => {
  const innocent = names(`tokenCount maxTokens tokens inputTokens nextPageToken pricePerToken tokenType tokenizer passenger passport
    boardingPass bypass compass passed keyboard key sortKey primaryKey publicKey hotkey monkey pinned pins spin mapPin shipping
    passwordError passwordStrength passwordLength secretary author code zipCode timeCode card cardTitle number value input id`)
  assert.deepEqual(innocent.filter(namesSecret), [])
})
