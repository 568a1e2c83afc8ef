// An app with a state too large for any host, which notes in `window.ran` each action that it begins.
import { openPage, press, showsStatus, startSite } from '../browser/support.js'

const PAGE = '<!doctype html><title>Till</title><script type="module" src="/till.js"></script><lapgate-connect></lapgate-connect><lapgate-confirm></lapgate-confirm>'

const script = (gatewayUrl) => `
  import { attachAgent } from '${gatewayUrl}/agent/client.js'
  const orders = Array.from({ length: 5000 }, (_, id) => ({ id, buyer: 'Zoë "Z" 山田 🙂', refunded: false }))
  const input = { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] }
  window.ran = []
  attachAgent({
    name: 'Till',
    baseUrl: '${gatewayUrl}/agent',
    state: () => ({ orders }),
    actions: {
      refund: {
        description: 'Refund an order',
        input,
        confirm: ({ id }) => 'Refund order ' + id,
        run({ id }) {
          window.ran.push('refund ' + id)
          orders[id].refunded = true
          return { receipt: 'R-' + id }
        },
      },
      charge: {
        description: 'Charge for an order',
        input,
        async run({ id }) {
          window.ran.push('charge ' + id)
          throw new Error('The card has expired')
        },
      },
    },
  })`

/** Opens it and presses Connect. `connection` is what the snippet tells a model to give `connect_session`. */
export async function openTill(t) {
  const { url: site, gateway } = await startSite(t, (url) => ({ 'index.html': PAGE, 'till.js': script(url) }))
  const { page, faults } = await openPage(t, site)
  await press(page, 'Connect an assistant')
  await showsStatus(page, 'Waiting for your assistant')
  const snippet = await page.getByLabel('Paste this into your assistant').inputValue()
  const [, url, token, budget] = /url="(.+?)" and token="(.+?)", and budget=(\d+)/.exec(snippet)
  return { gateway, page, faults, connection: { url, token, budget: Number(budget) }, ran: () => page.evaluate(() => window.ran) }
}
