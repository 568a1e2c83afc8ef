// A settings page made of Shoelace's components. What the person cannot see has the word "unseen" in it.
import '@shoelace-style/shoelace/dist/shoelace.js'
import THEME from '@shoelace-style/shoelace/dist/themes/light.css'

const FORM = `<form>
  <h1>Your profile</h1>
  <sl-input label="Full name" value="Ada Lovelace" required clearable></sl-input>
  <sl-input type="email" value="ada@example.com" help-text="We send the receipt here."><span slot="label">Email</span></sl-input>
  <sl-input label="Phone" placeholder="+49 30 1234567"></sl-input>
  <sl-input label="Customer number" value="C-1815" disabled></sl-input>
  <sl-input label="Seats" type="number" value="3"></sl-input>
  <sl-textarea label="About you" value="I write programs."></sl-textarea>
  <sl-select label="Country" value="42"><sl-option value="41">France</sl-option><sl-option value="42">Germany</sl-option></sl-select>
  <sl-radio-group label="Plan" value="team"><sl-radio value="free">Free</sl-radio><sl-radio value="team">Team</sl-radio></sl-radio-group>
  <sl-checkbox checked>Send me the newsletter</sl-checkbox>
  <sl-checkbox disabled>Send me offers</sl-checkbox>
  <sl-switch checked>Dark mode</sl-switch>
  <sl-range label="Volume" value="30"></sl-range>
  <sl-button>Cancel</sl-button>
  <sl-button variant="primary">Save</sl-button>
</form>`

const REST = `
  <sl-breadcrumb label="Trail"><sl-breadcrumb-item href="/">Home</sl-breadcrumb-item><sl-breadcrumb-item>Settings</sl-breadcrumb-item></sl-breadcrumb>
  <sl-tab-group>
    <sl-tab slot="nav" panel="general">General</sl-tab><sl-tab slot="nav" panel="audit" disabled>Audit</sl-tab>
    <sl-tab-panel name="general">All is well.</sl-tab-panel><sl-tab-panel name="audit">unseen panel</sl-tab-panel>
  </sl-tab-group>
  <sl-alert open closable>Your trial ends soon.</sl-alert>
  <sl-alert>unseen alert</sl-alert>
  <sl-checkbox indeterminate>All rows</sl-checkbox>
  <sl-radio-group label="Alignment" value="l"><sl-radio-button value="l">Left</sl-radio-button><sl-radio-button value="r">Right</sl-radio-button></sl-radio-group>
  <sl-tooltip content="unseen tip"><sl-icon-button library="system" name="eye" label="Help" href="/help"></sl-icon-button></sl-tooltip>
  <sl-tag removable>Urgent</sl-tag>
  <sl-rating label="Stars" value="2"></sl-rating>
  <sl-progress-bar label="Upload" value="60"></sl-progress-bar>
  <sl-details summary="Shipping" open>Two days.</sl-details>
  <sl-details summary="Returns"><sl-button>unseen fold</sl-button></sl-details>
  <sl-drawer label="unseen drawer">unseen drawer</sl-drawer>
  <sl-tree>
    <sl-tree-item expanded>Fruit<sl-tree-item selected>Apple</sl-tree-item><sl-tree-item>Pear</sl-tree-item></sl-tree-item>
    <sl-tree-item>Nuts<sl-tree-item>unseen leaf</sl-tree-item></sl-tree-item>
  </sl-tree>
  <ul><li><sl-checkbox checked>Milk</sl-checkbox></li><li><sl-checkbox>Eggs</sl-checkbox></li></ul>
  <sl-dropdown>
    <sl-button slot="trigger" caret>More</sl-button>
    <sl-menu><sl-menu-item>Export</sl-menu-item><sl-menu-item type="checkbox" checked>Wrap</sl-menu-item><sl-menu-item disabled>Archive</sl-menu-item></sl-menu>
  </sl-dropdown>
  <sl-button onclick="this.nextElementSibling.show()">Delete account</sl-button>
  <sl-dialog label="Delete your account?">
    <sl-input label="Reason" value="Moving on"></sl-input>
    <sl-button slot="footer">Keep it</sl-button><sl-button slot="footer">Delete</sl-button>
  </sl-dialog>`

export function render(element, { formOnly }) {
  element.innerHTML = `<style>${THEME}</style>${FORM}${formOnly ? '' : REST}`
}
