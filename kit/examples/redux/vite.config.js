import lapgate from 'lapgate/vite'

export default {
  plugins: [lapgate({ file: 'cart.ts' })],
  server: { proxy: { '/agent': { target: 'http://127.0.0.1:8787', ws: true } } },
}
