# lapgate-kit mcp-app build
# lapgate serve --config lapgate.yaml --apps dist/mcp-apps
demo: true
realms:
  default:
    allowAnonymous: true
    views:
      describe_context: context-card
      describe_recent_actions: recent-actions
