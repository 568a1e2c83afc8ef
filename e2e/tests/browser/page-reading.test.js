// What the outline and query_dom make of each kind of markup. What must not be read has "unseen" or "secret" in it.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { FORM } from '../../bench/reading/form.js'
import { startBlankSite } from './page-support.js'

const open = await startBlankSite({ after })

const text = (text) => ({ kind: 'text', text })
const button = (text, more) => ({ kind: 'button', text, disabled: false, actionVariant: null, ...more })
const input = (label, value, type = 'text', more) => ({ kind: 'input', label, value, type, ...more })
const shadow = (tag, inside, attributes = '', light = '') =>
  `<${tag} ${attributes}><template shadowrootmode="open">${inside}</template>${light}</${tag}>`
const [LEFT, UP, MASK] = [{ merged: 'left' }, { merged: 'up' }, '[redacted]']

/** Everything that both tools tell, once every element but a highlight is tagged. */
async function everything({ page, outline, query }) {
  const untagged = await outline()
  await page.locator('body :not(mark)').evaluateAll((all) => all.forEach((element) => element.setAttribute('data-agent', 'any')))
  return JSON.stringify([untagged, await outline(), await query('any')])
}

test('controls have their names, values and states, and a label is said once', async (t) => {
  const { outline } = await open(t, `
    <p>Ships on <b>Monday</b>, or <i>so</i>.</p>
    <label for="c">Country:</label> <select id="c"><option value="41">France<option value="42" selected>Germany<option hidden>unseen</select>
    <select multiple aria-label="Days"><option selected>Mon<option selected>Tue</select>
    <fieldset disabled><legend>Extras</legend><label><input type="checkbox" style="opacity: 0" checked> Gift</label></fieldset>
    <input placeholder="Search"><input type="submit" value="Go">
    <ul><li><input type="checkbox" aria-label="Done"> Milk</ul>
    <a href="/cart" aria-label="Cart"><svg width="9" height="9"></svg></a>
    <button aria-label="Close">×</button><button><svg width="9" height="9"><title>Print</title></svg></button>
    <span id="w" aria-hidden="true">Wi-Fi</span><div role="switch" aria-checked="true" aria-labelledby="w"></div>
    <div role="slider" aria-label="Heat" aria-valuenow="2" aria-valuetext="warm"></div>
    <div contenteditable aria-label="Note"><p>Dear</p><p>Ada</p></div>
    <div role="listbox"><div role="option" aria-selected="true">Red</div></div>
    ${shadow('x-button', '<button><slot></slot></button>', '', shadow('x-word', 'Deep'))}
    ${shadow('x-field', '<input value="7">', 'aria-label="Floor"')}
    <img alt="Logo" width="9" height="9"><canvas>unseen</canvas><iframe title="Map"></iframe>`)
  assert.deepEqual(await outline(), [
    text('Ships on Monday, or so.'),
    input('Country:', '42', 'select-one', { text: 'Germany', options: ['France', 'Germany'] }),
    input('Days', 'Mon', 'select-multiple', { text: 'Mon, Tue', options: ['Mon', 'Tue'] }),
    { kind: 'group', label: 'Extras', contains: 1 },
    input('Gift', 'on', 'checkbox', { checked: true, disabled: true }),
    input('Search', ''),
    input(null, 'Go', 'submit'),
    { kind: 'list', items: [{ kind: 'item', text: 'Milk', children: [input('Done', 'on', 'checkbox', { checked: false })] }] },
    { kind: 'link', text: 'Cart', href: '/cart' },
    button('×', { label: 'Close' }),
    button('Print'),
    input('Wi-Fi', '', 'switch', { checked: true }),
    input('Heat', '2', 'slider', { text: 'warm' }),
    input('Note', 'Dear Ada', 'textbox'),
    { kind: 'listbox', contains: 1 },
    { kind: 'option', text: 'Red', selected: true },
    button('Deep'),
    input('Floor', '7'),
    { kind: 'img', text: 'Logo' },
    { kind: 'canvas' },
    { kind: 'iframe', text: 'Map' },
  ])
})

test('a custom select shows the choice that is written inside its border', async (t) => {
  const field = (style) => `<input role="combobox" autocomplete="new-password" style="${style}">`
  const { outline } = await open(t, `<div style="border: solid"><p>Germany</p><p>${field('border: 0')}</p></div>
    <div style="border: solid">A card ${field('')}</div><div>No box ${field('border: 0')}</div>`)
  assert.deepEqual((await outline()).filter(({ role }) => role).map(({ text }) => text), ['Germany', undefined, undefined])
})

test('a custom element that keeps its role to itself is known by its tag', async (t) => {
  const script = `for (const tag of ['x-radio', 'x-tab']) customElements.define(tag, class extends HTMLElement {
    static formAssociated = true;
    [tag === 'x-tab' ? 'selected' : 'checked'] = true
  })`
  const { outline } = await open(t, '<label><x-radio></x-radio> Free</label><x-tab>One</x-tab><y-tab>Plain</y-tab>', { script })
  assert.deepEqual(await outline(), [input('Free', '', 'radio', { checked: true }), { kind: 'tab', text: 'One', selected: true }, text('Plain')])
})

test("the outline of a plain form is shorter than Playwright's snapshot for a model", async (t) => {
  const { page, call } = await open(t, FORM)
  const [ours, theirs] = [JSON.stringify(await call('describe_visible_content')), await page.ariaSnapshot({ mode: 'ai' })]
  t.diagnostic(`${ours.length} characters against ${theirs.length}`)
  assert.ok(ours.length <= theirs.length)
})

test('every cell keeps its column, in tables and grids, under any wrappers', async (t) => {
  const { outline } = await open(t, `${'<div>'.repeat(300)}
    <table><caption>Ledger</caption><tr><th>Item<th aria-sort="descending">Debit<th>Credit
      <tr><th>Rent<td>900<td><tr><td>Refund<td><td>40<tr hidden><td>unseen
      <tr><td rowspan="2">Fees<td style="visibility: hidden">unseen<td><button>Pay</button><tr><td>1<td hidden>unseen<td>2
      <tr><td colspan="2">Total<td>42<tr><td colspan="99">The end</table>
    <div role="grid" aria-rowcount="500"><button>Filter</button>
      <div><div role="row" aria-rowindex="8" aria-selected="true"><div role="gridcell" aria-colindex="1">Bo</div></div></div>
      <div><div role="row" aria-rowindex="7"><p><span role="gridcell" aria-colindex="2">5</span></p></div>
        <div role="row" aria-rowindex="8"><div role="gridcell" aria-colindex="3">6</div></div></div></div>
    <table role="presentation"><tr><td>Layout</table>`)
  assert.deepEqual(await outline(), [
    {
      kind: 'table',
      label: 'Ledger',
      columns: ['Item', 'Debit', 'Credit'],
      sortedBy: { column: 1, order: 'descending' },
      rows: [['Rent', '900', ''], ['Refund', '', '40'], ['Fees', '', [button('Pay')]], [UP, '1', '2'], ['Total', LEFT, '42'], ['The end']],
    },
    { kind: 'table', rows: [['', '5'], ['Bo', '', '6']], selectedRows: [1], totalRows: 500 },
    button('Filter'),
    text('Layout'),
  ])
})

test('a header of several rows names each column, also from a table of its own', async (t) => {
  const { outline } = await open(t, `
    <table><thead><tr><th rowspan="2">Item<th colspan="2">Money<tr><th>Debit<th>Credit</table>
    <table><tr><td>Refund<td><td>40</table>
    <div role="grid" aria-rowcount="502">
      <div role="row"><p role="columnheader"></p><p role="columnheader" aria-colspan="2">Money</p></div>
      <div role="row"><p role="columnheader">Item</p><p role="columnheader">Debit</p><p role="columnheader"><button>Credit</button></p></div></div>
    <table role="region"><thead><tr><td>Code<td>Means<tbody><tr><th colspan="2">Good<tr><td>200<td>OK</table>`)
  assert.deepEqual(await outline(), [
    { kind: 'table', columns: ['Item', 'Money / Debit', 'Money / Credit'], rows: [['Refund', '', '40']] },
    { kind: 'table', columns: ['Item', 'Money / Debit', [text('Money'), button('Credit')]], rows: [], totalRows: 500 },
    { kind: 'table', columns: ['Code', 'Means'], rows: [['Good'], ['200', 'OK']] },
  ])
})

test('text keeps the meaning that its look gives it', async (t) => {
  const line = '<del>$40</del> $19<sup>99</sup> on the 2<sup>nd</sup>, <span style="margin-right: 8px">5</span><span>3</span>'
  const { outline } = await open(t, `<p>${line}</p><ul><li>${line}</ul><pre>a:\n  <b>b</b>: 2\n</pre><sup style="display: block">25</sup>`)
  const read = '~~$40~~ $19^99 on the 2nd, 5 3'
  assert.deepEqual(await outline(), [text(read), { kind: 'list', items: [{ kind: 'item', text: read }] }, text('a:\n  b: 2'), text('25')])
})

test('a modal with no role is known by its backdrop, and an app that fills the window is not one', async (t) => {
  const fills = 'position: fixed; inset: 0;'
  const modal = [{ kind: 'dialog', modal: true, contains: 1 }, button('Yes')]
  const tip = [{ kind: 'tooltip', contains: 1 }, text('Tip')]
  for (const [html, wanted] of [
    [`<div style="${fills} background: oklab(0 0 0 / 0.5)"><button>Yes</button></div>`, [...modal, ...tip, text('Page')]],
    [`<div style="${fills}"><div style="${fills} background: #0008"></div><button>Yes</button></div>`, [...modal, ...tip, text('Page')]],
    [`<div style="${fills} background: red"><button>Yes</button></div>`, [...tip, text('Page'), button('Yes')]],
    [`<div style="${fills}"><button>Yes</button></div>`, [...tip, text('Page'), button('Yes')]],
  ]) {
    assert.deepEqual(await (await open(t, `<p>Page</p>${html}<p role="tooltip">Tip</p>`)).outline(), wanted)
  }
})

test('what the person cannot see is in no text and no name', async (t) => {
  const ways = [
    'style="opacity: 0" aria-hidden="true"', 'style="opacity: 0"', 'aria-hidden="true"', 'inert', 'hidden', 'hidden="until-found"',
    'style="max-height: 0; overflow: hidden"', 'style="width: 0; overflow: clip"', 'style="visibility: hidden"',
    'style="transform: scaleY(0)"', 'style="position: fixed; left: 100%"', 'popover',
  ]
  const reader = await open(t, `
    ${ways.map((way) => `<div ${way}>unseen <button>unseen</button><input type="checkbox" name="unseen"></div><h2>Title<div ${way}>unseen</div></h2>`).join('')}
    <p style="position: absolute; left: -9999px">unseen</p><input style="opacity: 0" value="unseen">
    <div style="height: 0; overflow: hidden; position: relative"><p style="position: absolute">unseen</p><p style="position: fixed; top: 0">Fixed</p></div>
    <div style="visibility: hidden">unseen<p style="visibility: visible">Shown again</p></div>
    <style>@keyframes in { from { opacity: 0 } }</style><p style="animation: in 1s 1000s backwards">Fading in</p>
    <span id="h" hidden>unseen</span><button aria-labelledby="h">Own words</button>`)
  const texts = (await reader.outline()).map(({ text }) => text)
  assert.deepEqual(texts, [...ways.map(() => 'Title'), 'Fixed', 'Shown again', 'Fading in', 'Own words'])
  assert.doesNotMatch(await everything(reader), /unseen/)
})

test('a modal comes first and is marked, then a popover, then the page behind them', async (t) => {
  const { page, outline } = await open(t, `<table>${`<tr>${'<td>x'.repeat(6)}`.repeat(40)}</table><p inert>unseen</p>
    <div popover="manual">Saved</div><dialog aria-label="Sure?"><button>Yes</button></dialog><dialog>unseen</dialog>`)
  await page.evaluate(() => [document.querySelector('dialog').showModal(), document.querySelector('[popover]').showPopover()])
  assert.deepEqual(await outline(), [
    { kind: 'dialog', label: 'Sure?', modal: true, contains: 1 },
    button('Yes'),
    { kind: 'popover', contains: 1 },
    text('Saved'),
    { kind: 'table', rows: Array(40).fill(Array(6).fill('x')) },
  ])
})

test('a part of a panel that calls itself a modal is not one, and a label\'s tooltip can name a field', async (t) => {
  const { outline } = await open(t, `<form style="position: absolute">${'<label title="Thin"><input type="radio" name="children"></label>'.repeat(4)}
    <div role="dialog" aria-modal="true" aria-label="Colour"></div></form><div role="dialog" aria-modal="true" aria-label="Help"></div>`)
  assert.deepEqual((await outline()).map(({ label, kind }) => [label, kind]), [['Help', 'dialog'], ...Array(4).fill(['Thin', 'input']), ['Colour', 'group']])
})

test('a portal leaves the page behind it readable, and tags and the root still bound what is read', async (t) => {
  const html = `<div id="app" aria-hidden="true" inert><p data-agent="total">9</p><p>untagged</p><input data-agent="n" aria-labelledby="out"></div>
    <div style="position: fixed; inset: 0"><div role="dialog" aria-modal="true" aria-label="Pay"><p id="out">Outside</p></div></div>`
  const whole = await open(t, html)
  assert.deepEqual(await whole.outline(), [{ kind: 'dialog', label: 'Pay', modal: true, contains: 0 }, text('9'), input('Outside', '')])
  const rooted = await open(t, html, { root: '#app' })
  assert.deepEqual(await rooted.outline(), [text('9'), input(null, '')])
  assert.equal((await rooted.query('total'))[0].text, '9')
})

test('query_dom tells what fields show now, and the cells of a row', async (t) => {
  const { page, query } = await open(t, `<textarea data-agent="f">old</textarea><input data-agent="f" value="old">
    <select data-agent="f"><option value="1">Chad<option value="2">Peru</select><input data-agent="f" type="checkbox">
    ${shadow('x-field', '<input value="inner">', 'data-agent="f"')}<table><tr data-agent="row"><td>Refund<td><td>40</table>`)
  await page.locator('textarea').fill('typed')
  await page.locator('input').first().fill('entered')
  await page.locator('select').selectOption('Peru')
  await page.getByRole('checkbox').check()
  assert.deepEqual((await query('f')).map(({ text, value, checked }) => [text, value, checked]), [
    ['typed', 'typed', undefined],
    ['entered', 'entered', undefined],
    ['Peru', '2', undefined],
    ['', 'on', true],
    ['', 'inner', undefined],
  ])
  const [row] = await query('row')
  assert.deepEqual([row.text, row.children], ['Refund 40', [{ kind: 'row', cells: ['Refund', '', '40'] }]])
})

test('a password stays one when it is shown, whatever its field is called', async (t) => {
  const toggle = `<button onclick="this.previousElementSibling.type = 'text'">Show</button>`
  const reader = await open(t, `<input id="a" type="password" value="secret-a">${shadow('x-b', `<input type="password" value="secret-b">${toggle}`)}
    <input id="c" type="password"><input id="password-input" value="secret-d"><label>Password <input value="secret-e"></label>
    <input style="-webkit-text-security: disc" value="secret-f">${shadow('x-g', '<input value="secret-g">', 'type="password"')}
    <div contenteditable aria-label="API key">secret-<b>h</b></div><label><input type="checkbox" name="showPassword" checked> Show password</label>`)
  const { page } = reader
  await page.locator('#a').evaluate((field) => field.removeAttribute('type'))
  await page.getByRole('button').click()
  await page.locator('#c').fill('secret-c')
  await page.locator('#c').evaluate((field) => field.replaceWith(Object.assign(document.createElement('input'), { id: 'c', value: field.value })))
  await page.locator('#c').pressSequentially('more')
  const fields = (await reader.outline()).filter(({ kind }) => kind === 'input')
  assert.deepEqual(fields.map(({ value, checked }) => checked ?? value), [...Array(8).fill(MASK), true])
  assert.doesNotMatch(await everything(reader), /secret/)
})

test('a code in a row of boxes is a secret, and quantities, a puzzle and a choice of tokens are not', async (t) => {
  const box = '<span><input size="1" value="7"></span>'
  const { outline } = await open(t, `<div>Enter it <span>${box.repeat(3)}</span>-<span>${box.repeat(3)}</span></div>
    <div>${`<p>Pears ${box}</p>`.repeat(4)}</div><div>${box.repeat(9)}</div><label>Token <select><option>ETH</select></label>`)
  const values = (await outline()).filter(({ kind }) => kind === 'input').map(({ value }) => value)
  assert.deepEqual(values, [...Array(6).fill(MASK), ...Array(13).fill('7'), 'ETH'])
})

test('what was typed in a secret field stays masked once the field is gone', async (t) => {
  const { page, outline } = await open(t, '<input id="api_key_value"><input id="city">')
  await page.locator('#api_key_value').fill('secret-1')
  await page.locator('#city').fill('Lisbon')
  await page.evaluate(() => document.body.setHTMLUnsafe('<p>Sent secret-1 from Lisbon</p>'))
  assert.deepEqual(await outline(), [text(`Sent ${MASK} from Lisbon`)])
})

test('no name, attribute or repeat carries a secret', async (t) => {
  const reader = await open(t, `
    ${shadow('x-login', '<input type="password" value="secret-1">', 'value="secret-1" data-before="secret-"')}<p>You typed secret-1.</p>
    <x-closed type="password" value="secret-2"></x-closed><div data-token="secret-3">Account</div>
    <select aria-label="Payee"><option>Bank<option value="secret-4" selected data-agent-redact>secret-5</select>
    <input role="combobox" value="secret-6"><div role="listbox" hidden><p role="option" aria-selected="true" data-agent-redact>secret-6</p></div>
    <label><input type="checkbox"> Keep <input name="pwd" value="secret-7"> <select><option data-agent-redact>secret-8</select></label>
    <input id="self" name="pin" value="secret-9" aria-labelledby="self">
    <div data-agent-redact><p id="in">secret-10</p><label for="far">secret-11</label></div><button aria-labelledby="in self"></button><input id="far">
    <a href="/"><img alt="secret-12" data-agent-redact>${shadow('x-wrap', '<b data-agent-redact><slot></slot></b>', '', 'secret-13')}</a>
    <button aria-label="Copy sk-live-secret">sk-<mark>live</mark>-secret</button><p>sk-<mark>live</mark>-secret</p><p>sk-<mark style="margin: 9px">live</mark>-secret</p>
    <table><tr><td>PIN<td>4821<td data-agent-redact>secret-14<tr data-agent-redact><td>secret-15</table>`)
  const nodes = await reader.outline()
  assert.deepEqual(nodes.find(({ label }) => label === 'Payee'), input('Payee', MASK, 'select-one', { options: ['Bank', MASK] }))
  assert.deepEqual(nodes.at(-1).rows, [['PIN', MASK, MASK], [MASK]])
  assert.equal((await everything(reader)).match(/.{0,80}(secret|4821)/g), null)
})

test('what is past a limit is left out, and the result says so', async (t) => {
  const { page, call } = await open(t, `<pre>${'a'.repeat(100_001)}</pre><div id="deep"></div>
    <table>${`<tr><td>${'b '.repeat(500)}<td>c`.repeat(1000)}</table><p>unseen</p>`)
  await page.locator('#deep').evaluate((element) => {
    for (let depth = 0; depth < 1000; depth++) element = element.appendChild(document.createElement('div'))
    element.append('unseen')
  })
  const { outline: [long, table, ...rest], source, leftOut } = await call('describe_visible_content')
  assert.deepEqual([source, rest, long.text.slice(-2), table.totalRows], ['truncated', [], 'a…', 1000])
  assert.ok(table.rows.length > 800 && table.rows.length < 1000 && !table.rows.flat().includes(''))
  assert.match(leftOut, /is cut, at 100000 .* nested over 1000 deep .* after 1000000 characters/)
})
