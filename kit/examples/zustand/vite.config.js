import lapgate from 'lapgate/vite'

export default {
  // Vite's default is beside the nearest package.json, which the examples share.
  cacheDir: 'node_modules/.vite',
  plugins: [lapgate({ file: 'cart.ts' })],
  server: { proxy: { '/agent': { target: 'http://127.0.0.1:8787', ws: true } } },
}
