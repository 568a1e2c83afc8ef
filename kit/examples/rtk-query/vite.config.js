import { servePosts } from './server.js'

export default {
  cacheDir: 'node_modules/.vite',
  plugins: [{ name: 'posts', configureServer: (server) => void server.middlewares.use('/api/posts', servePosts) }],
  server: { proxy: { '/agent': { target: 'http://127.0.0.1:8787', ws: true } } },
}
