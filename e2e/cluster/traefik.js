// A real ingress controller in front of the chart, run on the node. Every name under .test leads there.
import { Child, tool } from '../harness/index.js'
import { NODE_IP, TIMEOUT } from './kube.js'

const GROUP = 'gateway.networking.k8s.io'
/** Each Traefik reads one kind of route, so the port says which kind a request went by. */
const PORTS = { kubernetesIngress: 80, kubernetesGateway: 8080 }

/** The chart's values for both. */
export const ROUTED = { ingress: { enabled: true }, httpRoute: { enabled: true, parentRefs: [{ name: 'edge' }] } }

/** A host's base URLs: by Ingress, and by HTTPRoute. @param {string} host */
export const urlsOf = (host) => Object.values(PORTS).map((port) => new URL(`http://${host}:${port}`).origin)

/**
 * No package has the Gateway API's own definitions, so these declare the kinds that Traefik watches, with no schema.
 * @param {string} kind
 * @param {string} plural
 */
function definition(kind, plural, scope = 'Namespaced') {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
  const versions = ['v1', 'v1beta1'].map((name, i) => ({ name, served: true, storage: !i, schema, subresources: { status: {} } }))
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests' } },
    spec: { group: GROUP, names: { kind, plural }, scope, versions },
  }
}

/** @param {import('./kube.js').Namespace} namespace */
async function createGateway(namespace) {
  const items = [
    definition('GatewayClass', 'gatewayclasses', 'Cluster'),
    definition('Gateway', 'gateways'),
    definition('HTTPRoute', 'httproutes'),
    definition('GRPCRoute', 'grpcroutes'),
    definition('TLSRoute', 'tlsroutes'),
    definition('ReferenceGrant', 'referencegrants'),
    definition('BackendTLSPolicy', 'backendtlspolicies'),
  ]
  await namespace.apply({ apiVersion: 'v1', kind: 'List', items })
  await namespace.kubectl('wait', '--for=condition=Established', TIMEOUT, ...items.map(({ metadata }) => `crd/${metadata.name}`))
  const apiVersion = `${GROUP}/v1`
  const controllerName = 'traefik.io/gateway-controller'
  await namespace.apply({ apiVersion, kind: 'GatewayClass', metadata: { name: 'traefik' }, spec: { controllerName } })
  const listeners = [{ name: 'web', protocol: 'HTTP', port: PORTS.kubernetesGateway, allowedRoutes: { namespaces: { from: 'Same' } } }]
  await namespace.apply({ apiVersion, kind: 'Gateway', metadata: { name: 'edge' }, spec: { gatewayClassName: 'traefik', listeners } })
}

/**
 * Serves a namespace's Ingresses and HTTPRoutes, with Traefik's default timeouts.
 * @param {import('../harness/scope.js').Owner} owner
 * @param {import('./kube.js').Namespace} namespace
 */
export async function startTraefik(owner, namespace) {
  await createGateway(namespace)
  for (const [provider, port] of Object.entries(PORTS)) {
    const traefik = new Child(owner, tool('traefik', 'kube'), [
      `--entryPoints.web.address=${NODE_IP}:${port}`,
      `--providers.${provider}.namespaces=${namespace.name}`,
      '--global.checkNewVersion=false',
      '--log.level=INFO',
    ])
    await traefik.until(() => traefik.stdout.some((line) => /Starting provider \*(ingress|gateway)/.test(line)), 'it started')
  }
}
