import { AgentPanel, useAction, useAgent } from 'lapgate/react'
import { StrictMode, type ReactElement } from 'react'
import { createRoot } from 'react-dom/client'
import { Provider } from 'react-redux'
import { api, store } from './api.js'

function Posts(): ReactElement {
  const { data: posts = [] } = api.usePostsQuery()
  const [addPost, { error }] = api.useAddPostMutation()
  const [deletePost] = api.useDeletePostMutation()

  useAgent({ name: 'Posts', state: () => ({ posts }) })
  useAction('addPost', {
    description: 'Publish a post',
    input: { type: 'object', properties: { title: { type: 'string', minLength: 1 } }, required: ['title'] },
    run: ({ title }) => addPost(title),
  })
  useAction('deletePost', {
    description: 'Delete a post',
    input: { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] },
    confirm: ({ id }) => `Delete “${posts.find((post) => post.id === id)!.title}”`,
    run: ({ id }) => deletePost(id),
  })

  return (
    <>
      <h1>Posts</h1>
      <form action={(form) => void addPost(String(form.get('title')))}>
        <input name="title" aria-label="Title" required /> <button>Publish</button>
      </form>
      <p role="alert">{error && 'The post could not be published.'}</p>
      <ul>
        {posts.map(({ id, title }) => (
          <li key={id}>
            {title} <button onClick={() => deletePost(id)}>Delete</button>
          </li>
        ))}
      </ul>
      <AgentPanel />
    </>
  )
}

createRoot(document.getElementById('app')!).render(
  <StrictMode>
    <Provider store={store}>
      <Posts />
    </Provider>
  </StrictMode>,
)
