// The npm packages that carry the programs, one for each platform.
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'

/** As `OS-CPU`, in Node's words. */
export const PLATFORMS = ['darwin-arm64', 'darwin-x64', 'linux-arm64', 'linux-x64', 'win32-x64']

const require = createRequire(import.meta.url)
const platform = `${process.platform}-${process.arch}`
const ownPackage = `lapgate-${platform}`
/** @returns {string} */
const ownVersion = () => require('../package.json').version

/** @param {string} program */
export const fileName = (program, os = process.platform) => (os === 'win32' ? `${program}.exe` : program)

/**
 * The program in this platform's package, if that is installed. It throws if the package is of another version.
 * @param {string} program
 */
export function packagedProgram(program) {
  let manifest
  try {
    manifest = require.resolve(`${ownPackage}/package.json`)
  } catch {
    return undefined
  }
  const { version } = require(manifest)
  if (version !== ownVersion()) {
    throw new Error(`${ownPackage} is at version ${version}, and lapgate at ${ownVersion()}; install one version of both`)
  }
  return join(dirname(manifest), 'bin', fileName(program))
}

/** The `lapgate-kit` to run when the caller names none. */
export const defaultKit = () => process.env.LAPGATE_KIT_BIN || packagedProgram('lapgate-kit') || 'lapgate-kit'

/** @param {string} program */
export function howToInstall(program) {
  return PLATFORMS.includes(platform)
    ? `install ${program} by adding the package ${ownPackage}-${ownVersion()}.tgz beside lapgate`
    : `there is no package for ${platform}, only for ${PLATFORMS.join(', ')}; install ${program} on the PATH with cargo`
}
