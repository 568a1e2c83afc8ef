// Throwaway TLS certificates.
import { join } from 'node:path'
import { output } from './process.js'
import { tool } from './programs.js'
import { tempDir } from './scope.js'

/**
 * The paths of a new CA and of a certificate that it signed, good for servers and clients.
 * @param {string[]} names subject alternative names
 */
export async function makeCertificates(names = ['DNS:lapgate', 'DNS:localhost', 'IP:127.0.0.1']) {
  const dir = tempDir()
  const [ca, caKey, cert, key] = ['ca.crt', 'ca.key', 'tls.crt', 'tls.key'].map((name) => join(dir, name))
  const issue = (/** @type {string[]} */ ...args) =>
    output(tool('openssl'), [
      ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'.split(' '),
      ...args,
    ])
  await issue('-subj', '/CN=lapgate test CA', '-keyout', caKey, '-out', ca)
  const extensions = ['basicConstraints=CA:FALSE', 'extendedKeyUsage=serverAuth,clientAuth', `subjectAltName=${names}`]
  const added = extensions.flatMap((extension) => ['-addext', extension])
  await issue('-subj', '/CN=lapgate', '-keyout', key, '-out', cert, '-CA', ca, '-CAkey', caKey, ...added)
  return { ca, cert, key }
}
