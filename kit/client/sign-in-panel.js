/** @import { Labels } from './labels.js' */
/** @import { AgentClient, Grant, Snapshot } from './types.js' */
import { assistantName, button, copyRow, h, keyedList, revealControls, setText } from './markup.js'

/**
 * What the connect panel gains where the realm has sign-in.
 * @param {AgentClient} client
 * @param {Labels} labels
 */
export function signInParts(client, labels) {
  const login = h('a', { part: 'login' }, labels.login)
  const offer = button('primary offer', labels.offer, client.offer)
  const checkbox = h('input', { type: 'checkbox' })
  const byDefault = h('label', { part: 'default', class: 'row' }, checkbox, labels.offerByDefault)
  const url = h('code', {})
  const copyUrl = copyRow(labels, () => url.textContent, () => getSelection()?.selectAllChildren(url))
  const connector = h('div', { part: 'connector' }, h('p', {}, labels.connector), url, copyUrl.content)
  const orPaste = h('small', { part: 'alternative' }, labels.orPaste)
  const list = h('ul', { part: 'grants', 'aria-label': labels.grants })
  // Not in the grant's row, as that goes when the person is found to be signed out.
  const failure = h('p', { part: 'failure', role: 'alert', hidden: '' })

  /** The grant that `failure` is about. @type {string | undefined} */
  let kept

  function pointToLogin() {
    const { loginUrl, url } = client.getSnapshot().signIn ?? {}
    if (loginUrl) login.href = new URL(loginUrl.replaceAll('{returnTo}', encodeURIComponent(location.href)), url).href
  }
  // A router may have changed the address since.
  login.onclick = pointToLogin
  checkbox.onchange = () => client.offerByDefault(checkbox.checked)

  /** @param {Grant} grant */
  async function revoke(grant) {
    failure.hidden = true
    try {
      await client.revokeGrant(grant.id)
    } catch (error) {
      console.error('lapgate: a grant could not be revoked', error)
      failure.replaceChildren(`${labels.grantKept}: `, assistantName(grant, labels))
      failure.hidden = false
      kept = grant.id
    }
  }

  const showGrants = keyedList(list, (/** @type {Grant} */ grant) => {
    const name = assistantName(grant, labels)
    const may = grant.scope.includes('app:act') ? labels.mayAct : labels.readOnly
    const remove = button('revoke', labels.revoke, () => revoke(grant))
    remove.ariaLabel = `${labels.revoke}: ${name.textContent}`
    const about = h('small', {}, grant.host && `${revealControls(grant.host)} · `, may)
    return h('li', { part: 'grant' }, h('p', {}, name, about), client.getSnapshot().signIn?.revocable && remove)
  })

  return {
    offer,
    above: [login, connector, offer, orPaste],
    below: [byDefault, list, failure],
    /** @type {(snapshot: Snapshot, isEngaged: boolean) => void} */
    update({ signIn, grants, offersByDefault, problem, snippet }, isEngaged) {
      login.hidden = !signIn?.loginUrl || (signIn.user && problem?.code !== 'identity-lapsed')
      pointToLogin()
      // Another issuer's grants are listed only once they have been used, and for that they need a tab.
      offer.hidden = isEngaged || !signIn?.user || (signIn.revocable && grants.length === 0)
      // A person who is signed out may well have grants.
      connector.hidden = !signIn?.user || grants.length > 0 || (snippet !== null && !signIn.required)
      if (connector.hidden) copyUrl.reset()
      setText(url, signIn?.url ?? '')
      byDefault.hidden = offersByDefault === null
      checkbox.checked = offersByDefault === true
      orPaste.hidden = isEngaged || !signIn?.user || signIn.required
      list.hidden = grants.length === 0
      showGrants(grants)
      // The answer may have been all that was lost.
      if (signIn?.user && !grants.some(({ id }) => id === kept)) failure.hidden = true
    },
  }
}
