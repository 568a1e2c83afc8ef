// The app's back end, which keeps its posts in memory.
import { json } from 'node:stream/consumers'
import { setTimeout } from 'node:timers/promises'

let posts = [{ id: 1, title: 'Hello' }]
let lastId = 1

/** @type {import('node:http').RequestListener} */
export async function servePosts(request, response) {
  /** @type {(status: number, body: unknown) => void} */
  const answer = (status, body) => void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
  if (request.method === 'GET') return answer(200, posts)
  if (request.method === 'DELETE') {
    posts = posts.filter(({ id }) => request.url !== `/${id}`)
    return answer(200, null)
  }
  const { title } = Object(await json(request).catch(() => null))
  // Publishing is slow.
  await setTimeout(1000)
  if (posts.some((post) => post.title === title)) return answer(409, { message: 'A post has that title already.' })
  const post = { id: ++lastId, title: String(title) }
  posts.push(post)
  answer(201, post)
}
