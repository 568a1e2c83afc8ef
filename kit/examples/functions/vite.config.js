export default {
  cacheDir: 'node_modules/.vite',
  server: { proxy: { '/agent': { target: 'http://127.0.0.1:8787', ws: true } } },
}
