import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { test } from 'node:test'
import { lapgateKitBin, output, ROOT, tempDir } from '../../harness/index.js'

for (const [source, module] of [
  ['gateway/assets/demo/messages.ts', 'schema'],
  ['kit/examples/react/cart.ts', 'cart.agent'],
  ['kit/examples/redux/cart.ts', 'cart.agent'],
  ['kit/examples/zustand/cart.ts', 'cart.agent'],
]) {
  test(`the schema module beside ${source} is up to date`, async () => {
    const [cwd, fresh] = [join(ROOT, dirname(source)), tempDir()]
    await output(lapgateKitBin(), ['annotations', basename(source), '--out', join(fresh, `${module}.js`)], { cwd })
    const advice = `in ${dirname(source)}, run: lapgate-kit annotations ${basename(source)} --out ${module}.js`
    for (const file of [`${module}.js`, `${module}.d.ts`]) {
      assert.equal(readFileSync(join(cwd, file), 'utf8'), readFileSync(join(fresh, file), 'utf8'), advice)
    }
  })
}
