import { buildMcpAppDocument, defineMcpApp } from 'lapgate/mcp-app'
import { lapgateKitBin } from '../../../e2e/harness/index.js'
import { createProject, filesIn } from '../project.js'

/** One document, packed in memory. */
export const documentOf = async (config, options) =>
  buildMcpAppDocument(defineMcpApp({ shell: '<p>Hi</p>', ...config }), {
    uri: 'ui://t/card',
    bin: lapgateKitBin(),
    ...options,
  })

export const appSource = (config) => `import { defineMcpApp } from 'lapgate/mcp-app'
export default defineMcpApp(${JSON.stringify({ shell: '<p>Hi</p>', ...config })})`

/** `apps` maps a path in mcp-apps/ to a definition or to source text. */
export function projectWith(apps, { files, packages } = {}) {
  const sources = Object.entries(apps).map(([name, it]) => [
    `mcp-apps/${name}`,
    typeof it === 'string' ? it : appSource(it),
  ])
  const project = createProject({ ...Object.fromEntries(sources), ...files }, packages)
  async function build() {
    const result = await project.kit('mcp-app', 'build')
    const written = filesIn(project.path('dist/mcp-apps'))
    return { ...result, written, manifest: JSON.parse(written['manifest.json'] ?? 'null') }
  }
  return { ...project, build }
}
