// The outline of pages made with real component libraries, against Playwright's account of the same pages.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { parse } from 'yaml'
import { bundle, startBlankSite } from './page-support.js'

const open = await startBlankSite({ after })

const CONTROLS = `button link textbox searchbox spinbutton combobox checkbox radio switch slider tab option treeitem menuitem
  menuitemcheckbox progressbar heading dialog menu listbox radiogroup tablist tree table cell columnheader`.split(/\s+/)
const ROLE_OF_TYPE = { text: 'textbox', email: 'textbox', textarea: 'textbox', number: 'spinbutton', range: 'slider' }

/** Playwright adds what CSS draws, such as the star of a required field. */
const plain = (text) => String(text ?? '').replace(/ ?\*$/, '')

/** The controls in an ARIA snapshot, each with its role, name, value and states. */
function controlsInSnapshot(entries) {
  return entries.flatMap((entry) => {
    const [head, body = []] = typeof entry === 'string' ? [entry] : Object.entries(entry)[0]
    const inside = Array.isArray(body) ? body : [{ text: body }]
    const [, role, name = '""', states] = /^(\S+)(?: (".*"))?(.*)$/.exec(head)
    const isField = /box$|spinbutton|slider/.test(role)
    const value = inside.find((part) => part['/url'])?.['/url'] ?? (isField ? inside.find((part) => part.text)?.text : undefined)
    const control = { role, name: plain(JSON.parse(name)), value, states: states.match(/(?<=\[)[^\]]+/g) ?? [] }
    return [...(CONTROLS.includes(role) ? [control] : []), ...(Array.isArray(body) ? controlsInSnapshot(body) : [])]
  })
}

function controlsInOutline(nodes) {
  const cells = (role, row = []) =>
    row.flatMap((cell) => (typeof cell === 'string' ? { kind: role, text: cell } : [{ kind: role, text: cell[0].text }, ...cell]))
  return nodes.flatMap((node) => {
    const role = node.role ?? (node.kind === 'input' ? (ROLE_OF_TYPE[node.type] ?? node.type) : node.kind)
    const states = Object.keys(node).filter((key) => node[key] === true).map((key) => key.toLowerCase().replace('mixed', 'checked=mixed'))
    const inside = [...(node.items ?? node.children ?? []), ...cells('columnheader', node.columns), ...cells('cell', node.rows?.flat())]
    const control = { role, name: plain(node.label ?? node.text), value: node.href ?? node.value, states: [...states, `level=${node.level}`] }
    return [control, ...controlsInOutline(inside)]
  })
}

/** Each control is a fact, and so are its name, its value and each state. */
function compare(snapshot, outline) {
  const ours = controlsInOutline(outline)
  const missed = []
  let facts = 0
  for (const { role, name, value, states } of controlsInSnapshot(parse(snapshot, { schema: 'failsafe' }))) {
    const index = ours.findIndex((control) => control.role === role && (control.name === name || !name))
    const [found] = index < 0 ? [] : ours.splice(index, 1)
    const checks = [
      ['control', found],
      ...(name ? [['name', found]] : []),
      ...(value ? [['value', found?.value === value]] : []),
      ...states.map((state) => [state, found?.states.includes(state)]),
    ]
    facts += checks.length
    missed.push(...checks.filter(([, holds]) => !holds).map(([fact]) => `${role} "${name}": ${fact}`))
  }
  return { facts, missed }
}

for (const library of ['mui.jsx', 'shoelace.js']) {
  test(`${library}: the outline has 95% of what Playwright sees, and nothing hidden`, async (t) => {
    const script = await bundle(`import { render } from './libraries/${library}'; render(document.querySelector('main'), {})`)
    const { page, outline } = await open(t, '<main></main>', { script })

    async function check(scene, fewestFacts) {
      await page.waitForFunction(function isStill(_, root = document) {
        const roots = [...root.querySelectorAll('*')].flatMap(({ shadowRoot }) => shadowRoot ?? [])
        return root.getAnimations().every(({ playState }) => playState !== 'running') && roots.every((inner) => isStill(_, inner))
      })
      const nodes = await outline()
      const { facts, missed } = compare(await page.locator('body').ariaSnapshot(), nodes)
      t.diagnostic(`${scene}: ${facts - missed.length} of ${facts} facts. ${missed.join('; ')}`)
      assert.ok(facts >= fewestFacts && missed.length <= facts * 0.05, missed.join('\n'))
      assert.doesNotMatch(JSON.stringify(nodes), /unseen/)
      return nodes
    }

    await page.getByRole('textbox', { name: 'Phone' }).fill('030 555')
    assert.doesNotMatch(JSON.stringify(await check('the page', 100)), /Export|Keep it|France/)

    await page.getByRole('button', { name: 'More' }).click()
    await page.getByRole('menuitem', { name: 'Export' }).hover()
    await check('with a menu', 5)
    await page.getByRole('menuitem', { name: 'Export' }).press('Escape')

    await page.getByRole('button', { name: 'Delete account' }).click()
    await page.getByRole('button', { name: 'Keep it' }).hover()
    const [dialog, ...rest] = await check('with a dialog', 10)
    assert.deepEqual([dialog.kind, dialog.label, dialog.modal], ['dialog', 'Delete your account?', true])
    assert.equal(rest[dialog.contains - 1].text, 'Delete')
    assert.equal(rest[dialog.contains].text, 'Your profile')
  })
}
