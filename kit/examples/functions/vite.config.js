const gateway = 'http://127.0.0.1:8787'

export default {
  cacheDir: 'node_modules/.vite',
  server: {
    proxy: {
      '/agent': { target: gateway, ws: true },
      '/.well-known/oauth-protected-resource/agent': { target: gateway },
      '/.well-known/oauth-authorization-server/agent': { target: gateway },
    },
  },
}
