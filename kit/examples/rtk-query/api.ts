import { configureStore } from '@reduxjs/toolkit'
import { createApi, fetchBaseQuery } from '@reduxjs/toolkit/query/react'

export type Post = { id: number; title: string }

export const api = createApi({
  baseQuery: fetchBaseQuery({ baseUrl: '/api' }),
  tagTypes: ['Post'],
  endpoints: (build) => ({
    posts: build.query<Post[], void>({ query: () => 'posts', providesTags: ['Post'] }),
    addPost: build.mutation<Post, string>({
      query: (title) => ({ url: 'posts', method: 'POST', body: { title } }),
      invalidatesTags: ['Post'],
    }),
    deletePost: build.mutation<void, number>({
      query: (id) => ({ url: `posts/${id}`, method: 'DELETE' }),
      invalidatesTags: ['Post'],
    }),
  }),
})

export const store = configureStore({
  reducer: { [api.reducerPath]: api.reducer },
  middleware: (defaults) => defaults().concat(api.middleware),
})
