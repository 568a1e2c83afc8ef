import lapgate from 'lapgate/vite'

const gateway = 'http://127.0.0.1:8787'

export default {
  // Vite's default is beside the nearest package.json, which the examples share.
  cacheDir: 'node_modules/.vite',
  plugins: [lapgate({ file: 'cart.ts' })],
  server: {
    proxy: {
      '/agent': { target: gateway, ws: true },
      '/.well-known/oauth-protected-resource/agent': { target: gateway },
      '/.well-known/oauth-authorization-server/agent': { target: gateway },
    },
  },
}
